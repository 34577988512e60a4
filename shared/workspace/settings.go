package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

const (
	day        = 24 * 60 * 60
	maxRetries = 100
)

func withDefaults(s wire.Settings) wire.Settings {
	if s.RetrySchedule == nil {
		// About a day in all, which outlasts a night's outage.
		s.RetrySchedule = []int{1, 5, 30, 120, 600, 1800, 3600, 7200, 14400, 28800, 28800}
	}
	s.TurnDeadlineSeconds = cmp.Or(s.TurnDeadlineSeconds, new(120))
	return s
}

// Settings returns the workspace's settings, with their defaults.
func (s *Service) Settings(ctx context.Context, by oncue.Caller) (wire.Settings, error) {
	c, err := s.Fresh(ctx, by.Workspace)
	if err != nil {
		return wire.Settings{}, err
	}
	return c.Settings, nil
}

// PutSettings replaces the settings. What is left out goes back to its default.
func (s *Service) PutSettings(ctx context.Context, by oncue.Caller, in wire.Settings) (wire.Settings, error) {
	return withDefaults(in), s.change(ctx, by.Workspace, func(*Config) (edit, error) { return editSettings(in) })
}

func editSettings(in wire.Settings) (edit, error) {
	err := errors.Join(
		checkRetrySchedule(in.RetrySchedule),
		oncue.CheckRange("turnDeadlineSeconds", in.TurnDeadlineSeconds, 1, 30*day),
		oncue.CheckRange("retentionDays", in.RetentionDays, 1, 36500),
		oncue.CheckRange("inputsPerUserPerMinute", in.InputsPerUserPerMinute, 1, math.MaxInt32),
		oncue.CheckRange("tokensPerUserPerDay", in.TokensPerUserPerDay, 1, math.MaxInt32),
	)
	if err != nil {
		return edit{}, err
	}
	return put(kindSettings, "", withDefaults(in))
}

func checkRetrySchedule(waits []int) error {
	if len(waits) > maxRetries {
		return oncue.Invalid.Fieldf("retrySchedule", "has %d waits; keep %d at most", len(waits), maxRetries)
	}
	for i, wait := range waits {
		if err := oncue.CheckRange(fmt.Sprintf("retrySchedule.%d", i), &wait, 1, 30*day); err != nil {
			return err
		}
	}
	return nil
}
