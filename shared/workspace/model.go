package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
)

func (s *Service) models() Collection[wire.Model] {
	return Collection[wire.Model]{
		service: s, kind: kindModel, prepare: s.prepareModel,
		view: func(c *Config, code string) wire.Model {
			m := *c.models[code]
			m.HasAPIKey, m.APIKey = m.APIKey != nil, nil
			return m
		},
		inUse: func(c *Config, code string) error {
			for _, uid := range slices.Sorted(maps.Keys(c.Personas)) {
				if p := c.Personas[uid]; p.Model == code || p.FallbackModel == code {
					return oncue.Conflict.Errorf("The persona %s uses this model; give it another first.", uid)
				}
			}
			return nil
		},
	}
}

func (s *Service) prepareModel(c *Config, code string, m wire.Model) (wire.Model, error) {
	m.Code, m.HasAPIKey, m.TimeoutSeconds = code, false, cmp.Or(m.TimeoutSeconds, new(60))
	err := errors.Join(
		checkCode(code),
		oncue.CheckChoice("provider", m.Provider, wire.OpenAI, wire.Anthropic, wire.Bedrock),
		oncue.RequireText("model", m.Model, oncue.MaxNameBytes),
		oncue.CheckRange("timeoutSeconds", m.TimeoutSeconds, 1, 120),
		oncue.CheckRange("maxTokens", m.MaxTokens, 1, 1_000_000),
		s.checkBedrock(m),
	)
	if err == nil && m.BaseURL != "" {
		err = cmp.Or(s.checkURL("baseUrl", m.BaseURL), checkBaseURL(m))
	}
	if err != nil {
		return m, err
	}

	switch old := c.models[code]; {
	case m.APIKey == nil && (old == nil || old.APIKey == nil):
	case m.APIKey == nil && (old.BaseURL != m.BaseURL || old.Provider != m.Provider):
		// Otherwise whoever can edit a model could have its key sent to a server of their own.
		return m, oncue.Invalid.Fieldf("apiKey", `must be given again when baseUrl or provider changes; give "" for none`)
	case m.APIKey == nil:
		m.APIKey = old.APIKey
	default:
		// A key that was pasted or read from a file often ends in a line break.
		apiKey := strings.TrimSpace(*m.APIKey)
		if len(apiKey) > 8*oncue.KB || strings.ContainsFunc(apiKey, func(r rune) bool { return r < ' ' || r > '~' }) {
			return m, oncue.Invalid.Fieldf("apiKey", "must be one line of printable ASCII, 8 KB at most")
		}
		m.APIKey = nil
		if apiKey != "" {
			m.APIKey = new(s.vault.seal(c.ID, kindModel+" "+code, apiKey))
		}
	}
	return m, nil
}

// endpointPaths are what each provider's client adds to a base URL.
var endpointPaths = map[string]string{wire.OpenAI: "/chat/completions", wire.Anthropic: "/v1/messages"}

// checkBaseURL refuses an endpoint's whole URL, as providers' examples show it: its path would be doubled.
func checkBaseURL(m wire.Model) error {
	path := m.BaseURL
	if u, err := url.Parse(m.BaseURL); err == nil {
		path = strings.ToLower(strings.TrimRight(u.Path, "/"))
	}
	for provider, added := range endpointPaths {
		switch {
		case !strings.HasSuffix(path, added):
		case provider == m.Provider:
			return oncue.Invalid.Fieldf("baseUrl", "ends in %s, which OnCue adds itself; remove that ending", added)
		default:
			return oncue.Invalid.Fieldf("baseUrl", "ends in %s, which OnCue adds itself for %s; remove that ending, and set provider to %[2]s", added, provider)
		}
	}
	if m.Provider == wire.Anthropic && strings.HasSuffix(path, "/v1") {
		return oncue.Invalid.Fieldf("baseUrl", "ends in /v1, and OnCue adds %s itself; remove that ending", endpointPaths[wire.Anthropic])
	}
	return nil
}

// checkBedrock guards the deployment's own credentials, which Bedrock spends.
func (s *Service) checkBedrock(m wire.Model) error {
	switch {
	case m.Provider != wire.Bedrock:
	case m.BaseURL != "":
		return oncue.Invalid.Fieldf("baseUrl", "can't be set for bedrock, which uses the deployment's credentials; remove it")
	case m.APIKey != nil && *m.APIKey != "":
		return oncue.Invalid.Fieldf("apiKey", "can't be set for bedrock, which uses the deployment's credentials; remove it")
	case !slices.Contains(s.bedrock, m.Model):
		return oncue.Invalid.Fieldf("model", "is not among the Bedrock models that this deployment allows (%s); ask its deployer",
			cmp.Or(strings.Join(s.bedrock, ", "), "none"))
	}
	return nil
}

// Endpoint returns a model with its key unsealed.
func (c *Config) Endpoint(code string) (e oncue.Endpoint, err error) {
	m := c.models[code]
	if m == nil {
		return e, fmt.Errorf("the model %s no longer exists", code)
	}
	e = oncue.Endpoint{Provider: m.Provider, Model: m.Model, BaseURL: m.BaseURL, Timeout: Seconds(*m.TimeoutSeconds)}
	if m.MaxTokens != nil {
		e.MaxTokens = *m.MaxTokens
	}
	if m.APIKey != nil {
		e.APIKey, err = c.service.vault.open(c.ID, kindModel+" "+code, *m.APIKey)
	}
	return e, cmp.Or(err, c.service.checkBedrock(*m)) // The deployer may have withdrawn it.
}
