package workspace

import (
	"context"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
)

// minRootKeyBytes keeps a root key that an operator chose from being guessed.
const minRootKeyBytes = 16

// HasRootKey reports whether a root key was ever set.
func (s *Service) HasRootKey(ctx context.Context) (bool, error) {
	stored, err := s.store.RootKeyHash(ctx)
	return stored != "", err
}

// NewRootKey returns a key that is fit for SetRootKey.
func (s *Service) NewRootKey() string { return "ocroot_" + oncue.Token(s.rt, 25) }

// SetRootKey makes secret the only root key.
func (s *Service) SetRootKey(ctx context.Context, secret string) error {
	if len(secret) < minRootKeyBytes || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return oncue.Invalid.Errorf("the root key must be %d or more printable ASCII characters, with no space or line break", minRootKeyBytes)
	}
	if stored, err := s.store.RootKeyHash(ctx); err != nil || stored == hash(secret) {
		return err
	}
	return s.store.SetRootKeyHash(ctx, hash(secret))
}
