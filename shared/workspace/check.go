package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// A rehearsal makes a bundle's edits on a copy of the configuration.
type rehearsal struct {
	current, draft *Config
	prune          bool
	plan           wire.Plan
	blamed         map[wire.Flaw]bool // the plan's problems, without their Detail
	deletions      []wire.Edit
	err            error // a fault of our own
}

// Check says what it would take for the workspace to match a bundle, or all that is wrong with the
// bundle. It writes and sends nothing, and supposes that each callback will answer its challenge.
func (s *Service) Check(ctx context.Context, by oncue.Caller, b wire.Bundle, o wire.CheckOptions) (wire.Plan, error) {
	current, err := s.Fresh(ctx, by.Workspace)
	if err != nil {
		return wire.Plan{}, err
	}
	r := &rehearsal{current: current, draft: current.draft(), prune: o.Prune, blamed: map[wire.Flaw]bool{}}

	// Each kind follows those that it names. Callbacks lead, since a challenge is the one step that
	// can't be rehearsed: if it fails, nothing else has changed yet.
	rehearse(r, s.callbacks(), b.Callbacks, s.editVerified)
	r.settings(b.Settings)
	rehearse(r, s.Models, b.Models, s.Models.edit)
	rehearse(r, s.Events, b.Events, s.Events.edit)
	rehearse(r, s.Assets, b.Assets, s.Assets.edit)
	rehearse(r, s.Tools, b.Tools, s.Tools.edit)
	rehearse(r, s.Personas, b.Personas, s.Personas.edit)
	for _, e := range slices.Backward(r.deletions) {
		if e.Collection == collectionOf(kindCallback) {
			r.blame(e.Resource, s.callbackInUse(ctx, r.draft, wire.CallbackKind(e.Code)))
		}
		r.plan.Edits = append(r.plan.Edits, e)
	}
	if len(r.plan.Problems) > 0 {
		r.plan.Edits = nil
	}
	return r.plan, r.err
}

func collectionOf(kind string) string { return kind + "s" }

func rehearse[T any](r *rehearsal, of Collection[T], wanted map[string]T, makeEdit func(*Config, string, T) (edit, error)) {
	if len(wanted) > maxResources {
		r.blame(wire.Resource{Collection: collectionOf(of.kind)}, oncue.Invalid.Errorf("There are %d, and a workspace holds %d at most; remove some.", len(wanted), maxResources))
		for code := range wanted {
			r.draft.standIn(name{of.kind, code})
		}
		return
	}
	for _, code := range slices.Sorted(slices.Values(r.current.codes(of.kind))) {
		if _, listed := wanted[code]; !listed {
			r.leaveOut(wire.Resource{Collection: collectionOf(of.kind), Code: code}, name{of.kind, code})
		}
	}
	for _, code := range slices.Sorted(maps.Keys(wanted)) {
		resource, n := wire.Resource{Collection: collectionOf(of.kind), Code: code}, name{of.kind, code}
		e, err := makeEdit(r.draft, code, wanted[code])
		if !r.make(resource, e, err) {
			r.draft.standIn(n)
			continue
		}
		var before *T
		if r.current.has(of.kind, code) {
			before = new(of.view(r.current, code))
		}
		changed := note(r, resource, before, of.view(r.draft, code), r.current.secret(n) != r.draft.secret(n))
		if of.kind == kindCallback && (changed || r.current.callbacks[wire.CallbackKind(code)].Pending != nil) {
			r.plan.Edits = append(r.plan.Edits, wire.Edit{Resource: resource, Action: wire.Verify})
		}
	}
}

func (r *rehearsal) settings(wanted *wire.Settings) {
	resource := wire.Resource{Collection: kindSettings}
	if wanted == nil {
		if !bytes.Equal(r.encode(r.current.Settings), r.encode(withDefaults(wire.Settings{}))) {
			r.leaveOut(resource, name{kind: kindSettings})
		}
	} else if e, err := editSettings(*wanted); r.make(resource, e, err) {
		note(r, resource, &r.current.Settings, r.draft.Settings, false)
	}
}

func (s *Service) editVerified(c *Config, kind string, in wire.Callback) (edit, error) {
	cb, _, err := s.prepareCallback(c, wire.CallbackKind(kind), in)
	if err != nil {
		return edit{}, err
	}
	cb.Active, cb.Pending = cb.newest(), nil
	return put(kindCallback, kind, cb)
}

// make puts an edit into the draft, unless it was refused.
func (r *rehearsal) make(resource wire.Resource, e edit, err error) bool {
	var value any
	if err == nil {
		value, err = r.draft.service.decode(e.Resource)
	}
	if err == nil {
		r.draft.add(name{e.Kind, e.Code}, entry{value: value})
	}
	r.blame(resource, err)
	return err == nil
}

// blame records each field's first refusal. Its later ones tend to follow from that.
func (r *rehearsal) blame(resource wire.Resource, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			r.blame(resource, err)
		}
		return
	}
	refusal, ok := errors.AsType[*oncue.Error](err)
	if !ok || refusal.Code == oncue.Unavailable {
		r.err = cmp.Or(r.err, err)
	} else if flaw := (wire.Flaw{Resource: resource, Field: refusal.Field}); !r.blamed[flaw] {
		r.blamed[flaw] = true
		flaw.Detail = refusal.Error()
		r.plan.Problems = append(r.plan.Problems, flaw)
	}
}

// note plans the write of a resource, if that would change it.
func note[T any](r *rehearsal, resource wire.Resource, before *T, after T, newSecret bool) (changed bool) {
	e := wire.Edit{Resource: resource, Action: wire.Create, After: r.encode(after)}
	if cb, ok := any(before).(*wire.Callback); ok && cb != nil {
		cb.Verified, cb.ActiveURL = true, "" // Verifying is an edit of its own.
	}
	if before != nil {
		e.Action, e.Before, e.NewSecret = wire.Update, r.encode(before), newSecret
	}
	changed = e.NewSecret || !bytes.Equal(e.Before, e.After)
	if changed {
		r.plan.Edits = append(r.plan.Edits, e)
	}
	return changed
}

func (r *rehearsal) encode(resource any) wire.JSON {
	encoded, err := json.Marshal(resource)
	r.err = cmp.Or(r.err, err)
	return encoded
}

func (r *rehearsal) leaveOut(resource wire.Resource, n name) {
	if r.prune {
		r.draft.drop(n)
		r.deletions = append(r.deletions, wire.Edit{Resource: resource, Action: wire.Delete})
	} else {
		r.plan.Unlisted = append(r.plan.Unlisted, resource)
	}
}
