// Package engine wires the services together over the two seams. The embedded server, each Lambda
// function and the simulation all build the same Engine from their own parts.
package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/oncue-chat/oncue/shared/conversation"
	"github.com/oncue-chat/oncue/shared/delivery"
	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/table"
	"github.com/oncue-chat/oncue/shared/turn"
	"github.com/oncue-chat/oncue/shared/workspace"
)

// Parts are what an Engine is made of. Accepting inputs and sweeping need only the first three.
type Parts struct {
	Runtime oncue.Runtime
	Table   table.Table
	Queue   oncue.Queue

	Sender        oncue.Sender
	MasterKey     []byte         // 32 bytes
	Rules         oncue.Compiler // to save tools and to run turns
	Model         oncue.Model    // to run turns
	BedrockModels []string       // the model ids that workspaces may use on Bedrock
	RestoredAt    time.Time      // when the table was restored from a backup, if it was
}

// An Engine is all of OnCue above the seams.
type Engine struct {
	Store         *store.Store // for the format's check and the sweep
	Workspaces    *workspace.Service
	Conversations *conversation.Service

	turns    *turn.Service
	delivery *delivery.Service
	chores   map[oncue.TaskType]oncue.Chore
}

// New builds an Engine. It reads and writes nothing.
func New(p Parts) (*Engine, error) {
	st := store.New(p.Runtime, p.Table, p.Queue)
	workspaces, err := workspace.New(workspace.Options{
		Runtime: p.Runtime, Store: st, Sender: p.Sender, Rules: p.Rules, MasterKey: p.MasterKey, BedrockModels: p.BedrockModels,
	})
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Store:         st,
		Workspaces:    workspaces,
		Conversations: &conversation.Service{Runtime: p.Runtime, Store: st, Workspaces: workspaces},
		turns:         &turn.Service{Runtime: p.Runtime, Store: st, Workspaces: workspaces, Model: p.Model, RestoredAt: p.RestoredAt},
		delivery:      &delivery.Service{Runtime: p.Runtime, Store: st, Workspaces: workspaces},
	}
	e.chores = map[oncue.TaskType]oncue.Chore{
		oncue.TaskStatus:    e.Conversations.CheckStatus,
		oncue.TaskLapse:     e.Conversations.Lapse,
		oncue.TaskSchedule:  e.Conversations.LetIn,
		oncue.TaskRedeliver: e.Conversations.RedeliverSome,
		oncue.TaskNotice:    e.delivery.Notify,
		oncue.TaskDrain:     e.delivery.Drain,
		oncue.TaskMemory:    e.turns.Remember,
		oncue.TaskErase:     st.Purge,
	}
	return e, nil
}

// Handle is the oncue.Handler for every kind of wake-up.
func (e *Engine) Handle(ctx context.Context, job oncue.Job) error {
	if !oncue.ValidID(job.Workspace) || !oncue.ValidID(job.ID) {
		return fmt.Errorf("a wake-up of kind %q names no workspace and id", job.Kind)
	}
	switch job.Kind {
	case oncue.KindTurn, oncue.KindRecover:
		return e.turns.Run(ctx, job)
	case oncue.KindDeliver, oncue.KindRetry:
		return e.delivery.Run(ctx, job)
	case oncue.KindChore, oncue.KindMemory, oncue.KindStatus, oncue.KindNotice, oncue.KindRenotice:
		return e.Store.RunTask(ctx, job, e.doChore)
	}
	return fmt.Errorf("no worker for a wake-up of kind %q", job.Kind)
}

func (e *Engine) doChore(ctx context.Context, job oncue.Job, task *oncue.Task) (time.Time, error) {
	if chore := e.chores[task.Type]; chore != nil {
		return chore(ctx, job, task)
	}
	return time.Time{}, fmt.Errorf("no chore for a task of type %q", task.Type)
}

// Sweep wakes whatever is overdue. It should run about once a minute.
func (e *Engine) Sweep(ctx context.Context, fits func(time.Duration) bool) error {
	return e.Store.Sweep(ctx, fits)
}
