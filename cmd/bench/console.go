package main

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	consoleLink = regexp.MustCompile(`<a [^>]*href="(/console/[^"?#.]+)"`)
	// anID is the part of a link that differs from one row of a list to the next.
	anID = regexp.MustCompile(`^(/console/(?:workspaces|conversations|calls|messages|callbacks|personas|tools|events|assets|models))/[^/]+`)
)

// consolePages are all that links lead to, for an admin and for the root, and those that need a query.
func (sc *scene) consolePages() ([]path, error) {
	admins, err1 := sc.browse(sc.adminKey,
		"/console/conversations/{id}", "/console/calls/{callId}", "/console/messages/{messageId}", "/console/personas/"+personaUID, "/console",
		"/console/user?userId=u-1", "/console/user.jsonl?userId=u-1", "/console/calls.csv?userId=u-1", "/console/sign-in")
	roots, err2 := sc.browse(sc.rootKey, "/console/workspaces")
	paths := slices.Concat(admins, roots)
	slices.SortFunc(paths, func(a, b path) int { return strings.Compare(a.name, b.name) })
	return paths, cmp.Or(err1, err2)
}

// browse signs in and follows links, keeping the first page of each shape.
func (sc *scene) browse(key string, links ...string) (paths []path, err error) {
	jar, _ := cookiejar.New(nil)
	// A redirect is not followed, or the sign-in page could be timed in another's name.
	browser := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	origin := "http://" + sc.addr
	signedIn, err := browser.PostForm(origin+"/console/sign-in", url.Values{"do": {"sign-in"}, "key": {key}})
	if err != nil {
		return nil, err
	}
	signedIn.Body.Close()
	for ; len(links) > 0; links = links[1:] {
		name := "GET " + anID.ReplaceAllString(links[0], "$1/{id}")
		if slices.ContainsFunc(paths, func(p path) bool { return p.name == name }) {
			continue
		}
		req, err := http.NewRequestWithContext(sc.ctx, http.MethodGet, origin+sc.usual.fill(links[0]), nil)
		if err != nil {
			return nil, err
		}
		// Each gets a copy, since a client adds its cookies to the request that it is given.
		get := func(page io.Writer) error { return fetch(browser, req.Clone(sc.ctx), page) }
		var page strings.Builder
		if err := get(&page); err != nil {
			return nil, err
		}
		paths = append(paths, repeatable(name, 21, func() error { return get(io.Discard) }))
		for _, found := range consoleLink.FindAllStringSubmatch(page.String(), -1) {
			links = append(links, html.UnescapeString(found[1]))
		}
	}
	return paths, nil
}

// fetch copies out an answer, which must be a 200.
func fetch(client *http.Client, req *http.Request, to io.Writer) error {
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", req.URL, resp.Status)
	}
	_, err = io.Copy(to, resp.Body)
	return err
}
