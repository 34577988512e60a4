package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

// A workspace's key reads oc_WORKSPACE_SECRET, so that checking it needs only that workspace's Config.
const keyPrefix = "oc_"

var errBadKey = oncue.Unauthorized.Errorf(`The key is missing, wrong or revoked; send a valid one as "Authorization: Bearer KEY".`)

// A key is stored as its hash. Keys are long and random, so a fast hash is enough.
type key struct {
	wire.Key
	Hash string `json:"hash"`
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate says who holds a key.
func (s *Service) Authenticate(ctx context.Context, secret string) (oncue.Caller, error) {
	if secret == "" {
		return oncue.Caller{}, errBadKey
	}
	var workspace string
	if rest, ok := strings.CutPrefix(secret, keyPrefix); ok {
		workspace, _, _ = strings.Cut(rest, "_")
	}
	return s.holder(ctx, workspace, hash(secret))
}

func (s *Service) holder(ctx context.Context, workspace, keyHash string) (oncue.Caller, error) {
	c, err := s.Having(ctx, workspace, func(c *Config) bool { return c.keys[keyHash] != nil })
	if err == nil && c.keys[keyHash] != nil {
		return oncue.Caller{Workspace: workspace, KeyID: c.keys[keyHash].ID, Role: c.keys[keyHash].Role}, nil
	} else if err != nil && !errors.Is(err, ErrNoWorkspace) {
		return oncue.Caller{}, err
	}
	root, err := s.store.RootKeyHash(ctx)
	if subtle.ConstantTimeCompare([]byte(root), []byte(keyHash)) != 1 {
		return oncue.Caller{}, cmp.Or(err, errBadKey)
	}
	return oncue.Caller{KeyID: "root", Role: wire.RoleRoot}, nil
}

func (s *Service) newKey(workspace, name string, role wire.Role) (wire.Key, edit, error) {
	made := wire.Key{ID: oncue.NewID(s.rt, "k"), Name: name, Role: role, CreatedAt: s.rt.Now()}
	secret := keyPrefix + workspace + "_" + oncue.Token(s.rt, 20)
	e, err := put(kindKey, made.ID, key{made, hash(secret)})
	made.Key = secret
	return made, e, err
}

// CreateKey makes a key for the caller's workspace. Only its answer ever holds the key itself.
func (s *Service) CreateKey(ctx context.Context, by oncue.Caller, in wire.Key) (made wire.Key, err error) {
	err = cmp.Or(oncue.RequireText("name", in.Name, oncue.MaxNameBytes), oncue.CheckChoice("role", in.Role, wire.RoleAdmin, wire.RoleChat))
	if err != nil {
		return made, err
	}
	made, e, err := s.newKey(by.Workspace, in.Name, in.Role)
	if err != nil {
		return made, err
	}
	return made, s.change(ctx, by.Workspace, func(c *Config) (edit, error) { return e, c.checkRoom(kindKey, made.ID) })
}

// CreateAdminKey is CreateKey for the root key's holder, who may let anyone into a workspace.
func (s *Service) CreateAdminKey(ctx context.Context, workspace string, in wire.Key) (wire.Key, error) {
	in.Role = cmp.Or(in.Role, wire.RoleAdmin)
	if err := oncue.CheckChoice("role", in.Role, wire.RoleAdmin); err != nil {
		return wire.Key{}, err
	}
	return s.CreateKey(ctx, oncue.Caller{Workspace: workspace}, in)
}

func (s *Service) keys() Collection[wire.Key] {
	return Collection[wire.Key]{service: s, kind: kindKey, view: func(c *Config, id string) wire.Key {
		return c.entries[name{kindKey, id}].value.(*key).Key
	}}
}

// Key returns a key's record.
func (s *Service) Key(ctx context.Context, by oncue.Caller, id string) (wire.Key, error) {
	return s.keys().Get(ctx, by, id)
}

// Keys lists the workspace's keys.
func (s *Service) Keys(ctx context.Context, by oncue.Caller, p wire.Paging) (wire.Page[wire.Key], error) {
	return s.keys().List(ctx, by, p)
}

// DeleteKey revokes a key.
func (s *Service) DeleteKey(ctx context.Context, by oncue.Caller, id string) error {
	return s.keys().Delete(ctx, by, id)
}
