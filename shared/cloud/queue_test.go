package cloud_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/oncue-chat/oncue/shared/cloud"
	"github.com/oncue-chat/oncue/shared/oncue"
)

func scriptedQueue(t *testing.T, answer string) (*cloud.Queue, <-chan request) {
	config, requests := script(t, answer)
	urls := cloud.QueueURLs{Turns: "turns", Deliveries: "deliveries", Retries: "retries", Timers: "timers"}
	return cloud.NewQueue(sqs.NewFromConfig(config), urls), requests
}

func TestWhereWakeUpsGo(t *testing.T) {
	t.Parallel()
	queue, requests := scriptedQueue(t, "{}")
	used := map[string]bool{}
	for _, c := range []struct {
		kind       oncue.Kind
		delay      time.Duration
		url, group string
		seconds    int
	}{
		{oncue.KindTurn, 0, "turns", "turn/shop/c1", 0},
		{oncue.KindTurn, -time.Second, "turns", "turn/shop/c1", 0},
		{oncue.KindRecover, 0, "turns", "turn/shop/c1", 0},
		{oncue.KindMemory, 0, "turns", "memory/shop/c1", 0},
		{oncue.KindDeliver, 0, "deliveries", "deliver/shop/c1", 0},
		{oncue.KindStatus, 0, "retries", "status/shop/c1", 0},
		{oncue.KindNotice, 0, "deliveries", "notice/shop/c1", 0},
		{oncue.KindRenotice, 0, "retries", "renotice/shop/c1", 0},
		{oncue.KindChore, 0, "deliveries", "chore/shop/c1", 0},
		{oncue.KindRetry, 0, "retries", "retry/shop/c1", 0},
		{oncue.KindTurn, 1, "timers", "", 1},
		{oncue.KindRetry, time.Second, "timers", "", 1},
		{oncue.KindRetry, time.Second + 1, "timers", "", 2},
		{oncue.KindChore, oncue.MaxDelay, "timers", "", 900},
	} {
		if err := queue.Wake(t.Context(), oncue.Wake{Kind: c.kind, Workspace: "shop", ID: "c1"}, c.delay); err != nil {
			t.Fatal(err)
		}
		r := <-requests
		body := `{"kind":"` + string(c.kind) + `","workspace":"shop","id":"c1"}`
		if r.QueueURL != c.url || r.Group != c.group || r.DelaySeconds != c.seconds || r.MessageBody != body {
			t.Errorf("%+v: sent %+v", c, r)
		}
		if fifo := c.group != ""; fifo != (r.Deduplication != "") || fifo && used[r.Deduplication] {
			t.Errorf("%+v: deduplication id %q", c, r.Deduplication)
		}
		used[r.Deduplication] = true
	}
	if err := queue.Wake(t.Context(), oncue.Wake{Kind: oncue.KindTurn}, oncue.MaxDelay+1); err != nil || len(requests) > 0 {
		t.Errorf("beyond MaxDelay: %d requests, and error %v", len(requests), err)
	}
}

func TestLongIDsKeepGroupsOfTheirOwn(t *testing.T) {
	t.Parallel()
	queue, requests := scriptedQueue(t, "{}")
	for _, end := range []string{"a", "a", "b"} {
		if err := queue.Wake(t.Context(), oncue.Wake{Kind: oncue.KindTurn, Workspace: "shop", ID: strings.Repeat("x", 118) + end}, 0); err != nil {
			t.Fatal(err)
		}
	}
	if a, again, b := (<-requests).Group, (<-requests).Group, (<-requests).Group; a != again || a == b || len(a) > 128 {
		t.Fatalf("got groups %q, %q and %q", a, again, b)
	}
}

func TestARefusedWakeUpIsAnError(t *testing.T) {
	t.Parallel()
	queue, _ := scriptedQueue(t, `{"__type":"com.amazonaws.sqs#QueueDoesNotExist"}`)
	if err := queue.Wake(t.Context(), oncue.Wake{Kind: oncue.KindTurn}, 0); err == nil {
		t.Fatal("got no error")
	}
}
