package main

import (
	"io"
	"net/http"
	"slices"
)

// wholeStore are the paths that copy, open or make a store. They come last: a backup stirs the disk,
// and root-key leaves the server stopped.
func (sc *scene) wholeStore() []path {
	whenStopped := func(name string, do func() error) path {
		return path{name, 5, func() (func() error, error) {
			sc.halt()
			return do, nil
		}}
	}
	return slices.Concat(
		[]path{
			whenStopped("oncue serve (until ready)", func() error { return sc.launch(sc.ctx) }),
			repeatable("GET /v1/backup", 1, sc.downloadBackup),
		},
		sc.table(1, row{line: "oncue backup backup.tar.gz"}, row{line: "oncue restore backup.tar.gz --data restored"}, row{line: "oncue demo"}),
		[]path{whenStopped("oncue root-key", func() error { return sc.command("root-key --data .", "", nil) })},
	)
}

// downloadBackup does without call, which would hold the archive in memory and give up after seconds.
func (sc *scene) downloadBackup() error {
	req, err := http.NewRequestWithContext(sc.ctx, http.MethodGet, "http://"+sc.addr+"/v1/backup", nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+sc.rootKey)
	return fetch(http.DefaultClient, req, io.Discard)
}
