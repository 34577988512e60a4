//go:build !postgres

package receiver_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/oncue-chat/oncue/shared/receiver"
)

func openDB(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "shop.db")+"?_pragma=busy_timeout(50000)&_pragma=journal_mode(WAL)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// It is SQLite's alone, since virtual time stands still while a socket is read.
func TestUnsureIsKeptWhenTheHandlersTimeRanOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		s.then = func(ctx context.Context, _ *sql.Tx) (any, error) {
			<-ctx.Done()
			return nil, receiver.Unsure("No word from the bank")
		}
		for _, body := range []string{work("c"), status("c"), work("c")} {
			s.answers(body, `{"status":"UNKNOWN","message":"No word from the bank"}`)
		}
		s.did(1, 1)
	})
}
