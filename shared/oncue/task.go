package oncue

import (
	"context"
	"time"

	"github.com/oncue-chat/oncue/shared/wire"
)

// A TaskType says what a task does.
type TaskType string

// The types of task.
const (
	TaskStatus    TaskType = "status"    // ask a statusUrl about an UNKNOWN call
	TaskLapse     TaskType = "lapse"     // cancel HELD calls that nobody approved
	TaskSchedule  TaskType = "schedule"  // let in an input that was held for later
	TaskNotice    TaskType = "notice"    // tell the notice callback
	TaskMemory    TaskType = "memory"    // fold turns into the memory
	TaskErase     TaskType = "erase"     // delete what an erasure put out of reach
	TaskRedeliver TaskType = "redeliver" // queue DEAD messages again
	TaskDrain     TaskType = "drain"     // wake the conversations that a pause held up
)

// A Task is background work with a due time of its own, written in the transaction that calls for
// it. It holds ids, and nothing of a user's. It may run more than once.
type Task struct {
	Stored
	Workspace    string       `json:"workspace"`
	ID           string       `json:"id"`
	Type         TaskType     `json:"type"`
	At           time.Time    `json:"at"`
	Due          Due          `json:"due"`
	Tries        int          `json:"tries,omitzero"`
	Conversation string       `json:"conversation,omitzero"`
	Subjects     []string     `json:"subjects,omitzero"` // the calls, or the input, that it is about
	Notice       *wire.Notice `json:"notice,omitzero"`
	Since        time.Time    `json:"since,omitzero"`
	Until        time.Time    `json:"until,omitzero"`
	Cursor       string       `json:"cursor,omitzero"`
}

// Ref names the task's conversation.
func (t *Task) Ref() Ref { return Ref{t.Workspace, t.Conversation} }

// Work is the task as the sweep sees it.
func (t *Task) Work() Work {
	switch t.Type {
	case TaskMemory:
		return Work{KindMemory, t.At}
	case TaskStatus:
		return Work{KindStatus, t.At}
	case TaskNotice:
		if t.Tries > 0 {
			return Work{KindRenotice, t.At}
		}
		return Work{KindNotice, t.At}
	default:
		return Work{KindChore, t.At}
	}
}

// A Chore does a task, or a part of it. It returns the time to go on, or zero once the task is
// done. Its changes to the task are saved.
type Chore func(ctx context.Context, job Job, task *Task) (again time.Time, err error)
