package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/oncue-chat/oncue/shared/client"
)

const defaultURL = "http://127.0.0.1:8080"

// A root is a client with the root key.
type root struct{ *client.Client }

// Keys come from the environment alone, since every account on a machine can read a flag.

func (io streams) adminClient() (*client.Client, error) {
	return io.connect(io.getenv("ONCUE_KEY"), "set ONCUE_KEY to an admin key; oncue workspace create makes one")
}

func (io streams) rootClient() (root, error) {
	c, err := io.connect(cmp.Or(io.getenv("ONCUE_ROOT_KEY"), io.getenv("ONCUE_KEY")), "set ONCUE_ROOT_KEY to the root key")
	return root{c}, err
}

func (io streams) connect(key, missing string) (*client.Client, error) {
	c := &client.Client{URL: cmp.Or(strings.TrimSpace(io.getenv("ONCUE_URL")), defaultURL), Key: strings.TrimSpace(key)}
	if u, err := url.Parse(c.URL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, exit{exitUsage, errors.New("ONCUE_URL must be a whole URL, such as " + defaultURL)}
	} else if strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/v1") {
		return nil, exit{exitUsage, errors.New("ONCUE_URL ends in /v1, which oncue adds itself; remove that ending")}
	} else if c.Key == "" {
		return nil, exit{exitUsage, errors.New(missing)}
	}
	return c, nil
}

// explain puts the failures that any command may meet in the command line's own terms.
func explain(err error) string {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Sprintf("%v; is OnCue running at ONCUE_URL?", failed)
	} else if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return "the key is wrong or revoked; check ONCUE_KEY or ONCUE_ROOT_KEY, and ONCUE_URL"
	} else if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	return err.Error()
}
