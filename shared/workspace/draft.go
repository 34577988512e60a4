package workspace

import "github.com/oncue-chat/oncue/shared/wire"

// draft returns a copy of the configuration that is not shared, and so may be changed.
func (c *Config) draft() *Config {
	draft, _ := c.service.assemble(c.ID, nil, nil) // With nothing to decode, it can't fail.
	draft.pruned = map[name]bool{}
	for n, e := range c.entries {
		draft.add(n, e)
	}
	return draft
}

// drop takes a resource out of a draft, so that whatever still names it is refused.
func (c *Config) drop(n name) {
	delete(c.entries, n)
	c.counts[n.kind]--
	c.pruned[n] = true
	switch n.kind {
	case kindCallback:
		delete(c.callbacks, wire.CallbackKind(n.code))
	case kindTool:
		delete(c.Tools, n.code)
	}
}

// standIn has a draft pretend that a refused resource exists, so that those which name it are not
// blamed too.
func (c *Config) standIn(n name) {
	if n.kind == kindCallback {
		c.add(n, entry{value: &callback{Active: &destination{}}})
	} else if !c.has(n.kind, n.code) {
		c.add(n, entry{value: struct{}{}})
	}
}

// secret returns a resource's secret unsealed, since one secret is never sealed the same way twice.
func (c *Config) secret(n name) (secret string) {
	switch v := c.entries[n].value.(type) {
	case *callback:
		secret, _ = c.service.vault.open(c.ID, n.code, v.newest().Secret)
	case *wire.Model:
		endpoint, _ := c.Endpoint(n.code)
		secret = endpoint.APIKey
	}
	return secret
}
