// Package client is a small Go client for OnCue's API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gorilla/schema"

	"github.com/oncue-chat/oncue/shared/wire"
)

// A Client calls one OnCue deployment with one key.
type Client struct {
	URL  string // such as http://127.0.0.1:8080
	Key  string
	HTTP *http.Client // optional
}

// defaultHTTP outlasts the longest poll, and follows no redirect, which would turn a POST into a GET.
var defaultHTTP = &http.Client{
	Timeout:       40 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// An Error is the API's refusal of a request.
type Error struct {
	wire.Problem
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail }

// A Request is one call of the API, for the routes that have no method here.
type Request struct {
	Method, Path   string
	Query          any // a struct with query tags, such as wire.Paging; or nil
	Body           any // or nil
	IdempotencyKey string
}

// Path joins a route's parts under /v1, escaping each.
func Path(parts ...string) string {
	path := []string{"/v1"}
	for _, part := range parts {
		path = append(path, url.PathEscape(part))
	}
	return strings.Join(path, "/")
}

var queries = func() *schema.Encoder {
	e := schema.NewEncoder()
	e.SetAliasTag("query")
	e.RegisterEncoder(time.Time{}, func(v reflect.Value) string {
		if t := v.Interface().(time.Time); !t.IsZero() {
			return t.Format(time.RFC3339Nano)
		}
		return ""
	})
	return e
}()

// Open sends a request and returns the body of its 2xx answer, which the caller closes.
func (c *Client) Open(ctx context.Context, r Request) (io.ReadCloser, error) {
	req, err := c.newRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := cmp.Or(c.HTTP, defaultHTTP).Do(req)
	if err != nil {
		return nil, err
	}
	// Many a web server answers 200 to any path with its home page, which must not pass for "erased".
	if resp.StatusCode/100 == 2 && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := &Error{}
	if json.UnmarshalRead(io.LimitReader(resp.Body, 1<<20), &refusal.Problem) != nil || refusal.Detail == "" {
		cure := "check the URL"
		if resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError {
			cure = "OnCue may be busy or down behind its gateway"
		}
		refusal.Detail = fmt.Sprintf("%s answered %s, and not as OnCue would; %s", req.URL.Host, resp.Status, cure)
	}
	refusal.Status = resp.StatusCode
	refusal.RetryAfter, _ = time.ParseDuration(resp.Header.Get("Retry-After") + "s")
	return nil, refusal
}

func (c *Client) newRequest(ctx context.Context, r Request) (*http.Request, error) {
	query := url.Values{}
	var body []byte
	var err error
	if r.Query != nil {
		err = queries.Encode(r.Query, query)
	}
	if r.Body != nil && err == nil {
		body, err = json.Marshal(r.Body)
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(query, func(name string, values []string) bool {
		return values[0] == "" || (values[0] == "0" && (name == "limit" || name == "wait"))
	})
	req, err := http.NewRequestWithContext(ctx, r.Method, strings.TrimRight(c.URL, "/")+r.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = query.Encode()
	req.Header.Set("Authorization", "Bearer "+c.Key)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if r.IdempotencyKey != "" {
		req.Header.Set(wire.HeaderIdempotencyKey, r.IdempotencyKey)
	}
	return req, nil
}

// Do sends a request and decodes its answer.
func Do[Answer any](ctx context.Context, c *Client, r Request) (answer Answer, err error) {
	body, err := c.Open(ctx, r)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	err = json.UnmarshalRead(body, &answer)
	return answer, err
}

// Send sends a request whose answer is of no interest.
func (c *Client) Send(ctx context.Context, r Request) error {
	body, err := c.Open(ctx, r)
	if err != nil {
		return err
	}
	return body.Close()
}

func get[Answer any](ctx context.Context, c *Client, query any, path ...string) (Answer, error) {
	return Do[Answer](ctx, c, Request{Method: http.MethodGet, Path: Path(path...), Query: query})
}

func post[Answer any](ctx context.Context, c *Client, body any, path ...string) (Answer, error) {
	return Do[Answer](ctx, c, Request{Method: http.MethodPost, Path: Path(path...), Body: body})
}
