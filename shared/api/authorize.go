package api

import (
	"net/http"
	"strings"

	"github.com/oncue-chat/oncue/shared/oncue"
	"github.com/oncue-chat/oncue/shared/wire"
	"github.com/oncue-chat/oncue/shared/workspace"
)

// Authorize says who sent a request, provided that their key's role may use a route for this role.
func Authorize(r *http.Request, workspaces *workspace.Service, role wire.Role) (oncue.Caller, error) {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		key = ""
	}
	by, err := workspaces.Authenticate(r.Context(), strings.TrimSpace(key))
	if err == nil && by.Role != role && (by.Role != wire.RoleAdmin || role != wire.RoleChat) {
		err = oncue.Forbidden.Errorf("This route needs a key whose role is %s, and this key's role is %s.", roles(role), by.Role)
	}
	return by, err
}

func roles(least wire.Role) string {
	if least == wire.RoleChat {
		return "chat or admin"
	}
	return string(least)
}
