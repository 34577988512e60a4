package workspace

import (
	"context"
	"regexp"
	"slices"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/store"
	"github.com/oncue-chat/oncue/shared/wire"
)

// maxResources bounds each kind in a workspace, because every worker holds all of them in memory.
const maxResources = 5000

// A Collection is the resources of one kind, each named by a code.
type Collection[T any] struct {
	service *Service
	kind    string
	// view returns a resource that exists, as the API shows it.
	view func(c *Config, code string) T
	// prepare checks a resource, fills in its defaults and returns it as it is stored.
	prepare func(c *Config, code string, in T) (T, error)
	// inUse says why a resource can't be deleted. It may be nil.
	inUse func(c *Config, code string) error
}

// Get returns one resource.
func (r Collection[T]) Get(ctx context.Context, by oncue.Caller, code string) (resource T, err error) {
	c, err := r.service.Fresh(ctx, by.Workspace)
	if err != nil {
		return resource, err
	} else if !c.has(r.kind, code) {
		return resource, missing(r.kind, code)
	}
	return r.view(c, code), nil
}

// List lists the resources by code.
func (r Collection[T]) List(ctx context.Context, by oncue.Caller, p wire.Paging) (wire.Page[T], error) {
	c, err := r.service.Fresh(ctx, by.Workspace)
	if err != nil {
		return wire.Page[T]{}, err
	}
	page, err := pageOf(c.codes(r.kind), p)
	return store.MapPage(page, func(code string) T { return r.view(c, code) }), err
}

// Put creates or replaces a resource.
func (r Collection[T]) Put(ctx context.Context, by oncue.Caller, code string, in T) (resource T, created bool, err error) {
	err = r.service.change(ctx, by.Workspace, func(c *Config) (edit, error) {
		created = !c.has(r.kind, code)
		return r.edit(c, code, in)
	})
	if err == nil {
		resource, err = r.Get(ctx, by, code)
	}
	return resource, created, err
}

// Create is Put for a resource that must be new.
func (r Collection[T]) Create(ctx context.Context, by oncue.Caller, code string, in T) error {
	field := "code"
	if r.kind == kindPersona {
		field = "uid"
	}
	return r.service.change(ctx, by.Workspace, func(c *Config) (edit, error) {
		if c.has(r.kind, code) {
			return edit{}, oncue.Conflict.Fieldf(field, "is taken by another %s; choose a new one, or edit that %[1]s", r.kind)
		}
		return r.edit(c, code, in)
	})
}

func (r Collection[T]) edit(c *Config, code string, in T) (edit, error) {
	if err := c.checkRoom(r.kind, code); err != nil {
		return edit{}, err
	}
	stored, err := r.prepare(c, code, in)
	if err != nil {
		return edit{}, err
	}
	return put(r.kind, code, stored)
}

// Delete deletes a resource.
func (r Collection[T]) Delete(ctx context.Context, by oncue.Caller, code string) error {
	return r.service.change(ctx, by.Workspace, func(c *Config) (edit, error) {
		if !c.has(r.kind, code) {
			return edit{}, missing(r.kind, code)
		} else if r.inUse != nil {
			return remove(r.kind, code), r.inUse(c, code)
		}
		return remove(r.kind, code), nil
	})
}

func (c *Config) checkRoom(kind, code string) error {
	if !c.has(kind, code) && c.counts[kind] >= maxResources {
		return oncue.Conflict.Errorf("A workspace holds at most %d of each kind of resource; delete a %s first.", maxResources, kind)
	}
	return nil
}

func missing(kind, code string) error {
	return oncue.NotFound.Errorf("There is no %s %q in this workspace.", kind, oncue.Clip(code, 128))
}

var codePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]*$`)

func checkCode(code string) error {
	if len(code) > 64 || !codePattern.MatchString(code) {
		return oncue.Invalid.Fieldf("code", "must be a letter, then up to 63 letters, digits, _ or -")
	}
	return nil
}

// pageOf pages through codes. The cursor is the last code of the page before.
func pageOf(codes []string, p wire.Paging) (wire.Page[string], error) {
	limit, err := store.Limit(p)
	if err != nil {
		return wire.Page[string]{}, err
	} else if p.After != "" && !oncue.ValidID(p.After) {
		return wire.Page[string]{}, store.ErrCursor
	}
	newest := p.Order == wire.Newest
	codes = slices.DeleteFunc(codes, func(code string) bool { return p.After != "" && (code == p.After || (code > p.After) == newest) })
	slices.Sort(codes)
	if newest {
		slices.Reverse(codes)
	}
	if len(codes) > limit {
		return wire.Page[string]{Items: codes[:limit], Next: codes[limit-1]}, nil
	}
	return wire.Page[string]{Items: codes}, nil
}
