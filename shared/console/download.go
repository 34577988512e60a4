package console

import (
	"net/http"

	"github.com/oncue-chat/oncue/shared/oncue"
)

// An answer on AWS has 30 seconds and 6 MB, so a large file goes out in parts, which
// static/download.js asks for and joins.
const (
	headerParts = "OC-Parts" // on a request: its sender will ask for the rest
	headerNext  = "OC-Next"  // on a part: the after of the next one
)

// download sends a file, or a part of it to those who know that it is only a part.
func (r *request) download(name, contentType string, body []byte, next string) error {
	if next != "" && r.Header.Get(headerParts) == "" {
		return oncue.TooLarge.Errorf("This file comes in several parts. Download it with its button, which joins them.")
	}
	h := r.w.Header()
	h.Set("Content-Type", contentType)
	h.Set("Content-Disposition", `attachment; filename="`+name+`"`)
	if next != "" {
		h.Set(headerNext, next)
	}
	r.w.WriteHeader(http.StatusOK)
	_, _ = r.w.Write(body) // A browser that has gone can't be told so.
	return nil
}
