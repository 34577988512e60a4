package wire

import "time"

// Fields marked readOnly are ignored in a request, so that what a GET returns can be PUT back.
// Those marked safeguard, and all within them, can't be left empty in a workspace file.

// A Workspace is a tenant.
type Workspace struct {
	ID        string    `json:"id,omitzero" readOnly:"true"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt,omitzero" readOnly:"true"`
	AdminKey  string    `json:"adminKey,omitzero" readOnly:"true" doc:"Shown once, when the workspace is made."`
}

// A Role says what a key may do.
type Role string

// The roles.
const (
	RoleRoot  Role = "root"  // manages workspaces, and nothing within one
	RoleAdmin Role = "admin" // all of one workspace
	RoleChat  Role = "chat"  // submits inputs and reads real conversations
)

// A Key opens one workspace.
type Key struct {
	ID        string    `json:"id,omitzero" readOnly:"true"`
	Name      string    `json:"name"`
	Role      Role      `json:"role,omitzero" required:"true" enum:"admin,chat"`
	CreatedAt time.Time `json:"createdAt,omitzero" readOnly:"true"`
	Key       string    `json:"key,omitzero" readOnly:"true" doc:"Shown once, when the key is made."`
}

// Settings apply to a whole workspace.
type Settings struct {
	RetrySchedule          []int `json:"retrySchedule,omitzero" doc:"The seconds to wait between attempts at a message."`
	TurnDeadlineSeconds    *int  `json:"turnDeadlineSeconds,omitzero" doc:"How long a failing model is tried again; 120 by default."`
	RetentionDays          *int  `json:"retentionDays,omitzero" safeguard:"true" doc:"How long finished things are kept; for ever by default."`
	InputsPerUserPerMinute *int  `json:"inputsPerUserPerMinute,omitzero" safeguard:"true"`
	TokensPerUserPerDay    *int  `json:"tokensPerUserPerDay,omitzero" safeguard:"true"`
}

// The providers of models.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
	Bedrock   = "bedrock"
)

// A Model says how to reach a language model.
type Model struct {
	Code           string  `json:"code,omitzero" readOnly:"true"`
	Provider       string  `json:"provider" enum:"openai,anthropic,bedrock"`
	Model          string  `json:"model" doc:"The provider's name for it."`
	BaseURL        string  `json:"baseUrl,omitzero" doc:"The provider's own API by default."`
	APIKey         *string `json:"apiKey,omitzero" writeOnly:"true" doc:"Omit it to keep the stored one. Empty removes it."`
	HasAPIKey      bool    `json:"hasApiKey,omitzero" readOnly:"true"`
	TimeoutSeconds *int    `json:"timeoutSeconds,omitzero" doc:"1 to 120; 60 by default."`
	MaxTokens      *int    `json:"maxTokens,omitzero"`
}

// A CallbackKind names one of a workspace's callbacks.
type CallbackKind string

// The callbacks.
const (
	ToolCallback    CallbackKind = "tool"
	MessageCallback CallbackKind = "message"
	NoticeCallback  CallbackKind = "notice"
)

// CallbackKinds lists the callbacks.
var CallbackKinds = []CallbackKind{ToolCallback, MessageCallback, NoticeCallback}

// A Callback is a URL in the operator's backend, with its signing secret.
type Callback struct {
	Kind      CallbackKind `json:"kind,omitzero" readOnly:"true"`
	URL       string       `json:"url"`
	Secret    string       `json:"secret,omitzero" doc:"whsec_ and base64. Omit it to keep the stored one or have one made. Returned only when just made."`
	Verified  bool         `json:"verified" readOnly:"true"`
	ActiveURL string       `json:"activeUrl,omitzero" readOnly:"true" doc:"The URL that stays in use until url is verified."`
	Paused    bool         `json:"paused,omitzero" readOnly:"true"`
}

// The behaviors of an event.
const (
	Respond = "RESPOND" // starts a turn
	Record  = "RECORD"  // is known from the next turn on
)

// An Event defines something that the operator's backend may report.
type Event struct {
	Code            string `json:"code,omitzero" readOnly:"true"`
	Description     string `json:"description,omitzero"`
	Parameters      JSON   `json:"parameters,omitzero" doc:"A JSON Schema with an object at its root."`
	Behavior        string `json:"behavior,omitzero" enum:"RESPOND,RECORD" doc:"RESPOND by default."`
	CooldownSeconds int    `json:"cooldownSeconds,omitzero" doc:"Within it, another such event is only recorded."`
	Enabled         *bool  `json:"enabled,omitzero" doc:"True by default."`
}

// The kinds of tool.
const (
	KindAction = "ACTION" // changes something, so it is sent at most once
	KindQuery  = "QUERY"  // only reads, so it may be repeated
)

// The ways in which a call is delivered.
const (
	ByCallback = "CALLBACK"
	ByMessage  = "MESSAGE"
)

// A Tool is something that a persona can do in the operator's business.
type Tool struct {
	Code           string     `json:"code,omitzero" readOnly:"true"`
	Name           string     `json:"name"`
	Description    string     `json:"description,omitzero"`
	Kind           string     `json:"kind,omitzero" enum:"ACTION,QUERY" doc:"ACTION by default."`
	Delivery       []string   `json:"delivery" enum:"CALLBACK,MESSAGE"`
	Parameters     JSON       `json:"parameters,omitzero" doc:"A JSON Schema with an object at its root."`
	Conditions     Conditions `json:"conditions,omitzero" safeguard:"true"`
	URL            string     `json:"url,omitzero" doc:"On the tool callback's origin; a path will do."`
	StatusURL      string     `json:"statusUrl,omitzero" doc:"Asked what became of an UNKNOWN call."`
	TimeoutSeconds *int       `json:"timeoutSeconds,omitzero" doc:"1 to 30; 10 by default."`
	SampleResult   JSON       `json:"sampleResult,omitzero" doc:"The business result that the test inbox gives."`
	Enabled        *bool      `json:"enabled,omitzero" doc:"True by default."`
}

// Conditions say when a tool may be called. All but When are enforced.
type Conditions struct {
	When            string  `json:"when,omitzero" doc:"Advice to the model."`
	MaxPerTurn      *int    `json:"maxPerTurn,omitzero" doc:"1 by default for an ACTION."`
	Rule            string  `json:"rule,omitzero" doc:"A CEL expression over args, user, events and now."`
	CooldownSeconds int     `json:"cooldownSeconds,omitzero"`
	Budget          *Budget `json:"budget,omitzero"`
	Confirm         bool    `json:"confirm,omitzero" doc:"Hold the call until the user approves it."`
}

// A Budget bounds what one user spends through a tool in a UTC day.
type Budget struct {
	Argument      string `json:"argument,omitzero" doc:"The argument to sum, which must be a number. Without it, calls are counted."`
	PerUserPerDay JSON   `json:"perUserPerDay" doc:"A number."`
}

// AssetKinds lists the kinds of asset.
var AssetKinds = []string{"image", "audio", "video", "file"}

// An Asset is something that a persona can attach to a reply.
type Asset struct {
	Code        string `json:"code,omitzero" readOnly:"true"`
	Kind        string `json:"kind" enum:"image,audio,video,file"`
	URL         string `json:"url" doc:"Passed on, never fetched."`
	Description string `json:"description,omitzero"`
}

// A Persona is an AI character.
type Persona struct {
	UID           string   `json:"uid,omitzero" readOnly:"true"`
	ID            string   `json:"id,omitzero" readOnly:"true"`
	Name          string   `json:"name"`
	Instructions  string   `json:"instructions,omitzero"`
	Model         string   `json:"model"`
	FallbackModel string   `json:"fallbackModel,omitzero" doc:"Takes over when model fails."`
	Tools         []string `json:"tools,omitzero"`
	Assets        []string `json:"assets,omitzero"`
	FallbackText  string   `json:"fallbackText,omitzero" doc:"The reply when a turn fails."`
	QuietSeconds  int      `json:"quietSeconds,omitzero" doc:"0 to 30: how long the user must be silent before a turn starts."`
	Memory        bool     `json:"memory,omitzero" doc:"Fold turns that leave the history window into a summary."`
}
