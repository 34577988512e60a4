package console

import (
	"bytes"

	"github.com/oncue-chat/oncue/shared/audit"
	"github.com/oncue-chat/oncue/shared/wire"
)

func callFilter(f *wire.CallFilter) *form {
	return newForm("filter", "Filter",
		choice("status", "Status", &f.Status, orNone("Any", plain(wire.CallStatuses...))...),
		word("code", "Tool", &f.Code), text("userId", "User", &f.UserID),
		moment("from", "From", &f.From).in("UTC"), moment("to", "Before", &f.To).in("UTC"),
	)
}

func (c *console) audit(r *request) error {
	var calls wire.Page[wire.Call]
	filter := wire.CallFilter{Paging: r.newest()}
	f := callFilter(&filter)
	r.filtered(f, func() (err error) { calls, err = c.conversations.Calls(r.ctx, r.by, filter); return err })
	var query []string
	for fd := range f.Fields() {
		query = append(query, fd.Name, fd.Value())
	}
	return r.render(page{Template: "audit", Section: "calls", Title: "Audit", Lead: "Every action that passed the gate, and what became of it."}, struct {
		Filter *form
		CSV    string
		List   listing[wire.Call]
	}{f, address("/calls.csv", query...), listed(r, calls)})
}

func (c *console) auditCSV(r *request) error {
	var csv bytes.Buffer
	var next string
	filter := wire.CallFilter{Paging: wire.Paging{After: r.query.Get("after")}}
	list := func(f wire.CallFilter) (wire.Page[wire.Call], error) { return c.conversations.Calls(r.ctx, r.by, f) }
	write := func() (err error) { next, err = audit.WriteCSV(&csv, filter, audit.ResponseBytes, list); return err }
	if !r.filtered(callFilter(&filter), write) {
		return r.refusal
	}
	return r.download("calls.csv", audit.ContentType, csv.Bytes(), next)
}

func (c *console) showCall(r *request) error {
	call, err := c.conversations.Call(r.ctx, r.by, r.PathValue("call"))
	if err != nil {
		return err
	}
	var verdict wire.Result
	status := choice("status", "What happened", &verdict.Status,
		option{Value: string(wire.Succeeded), Label: "It succeeded", Help: "The work was done. A NOTIFY that was due is sent."},
		option{Value: string(wire.Failed), Label: "It failed", Help: "Nothing was done, and your receiver will never run this callId."},
	).as("cards")
	status.Values = nil // A verdict on money has no default.
	f := newForm("reconcile", "Reconcile", status,
		text("message", "Message", &verdict.Message).hint("Optional").help("The persona learns the result at its next turn."),
		document("data", "Data", &verdict.Data).hint("Optional JSON"),
	)
	f.Confirm = "Settle this call? A verdict is final."
	if r.submitted(f, func() error { _, err := c.conversations.Reconcile(r.ctx, r.by, call.CallID, verdict); return err }) {
		return r.reload("The call is settled as " + string(verdict.Status) + ".")
	}
	p := page{Template: "call", Section: "calls", Title: call.Code, Parent: link{Label: "Audit", To: address("/calls")}}
	if call.Status == wire.Unknown {
		p.Section, p.Parent = "attention", link{Label: "Needs attention", To: address("/attention")}
	}
	return r.render(p, struct {
		wire.Call
		Form *form
	}{call, f})
}
