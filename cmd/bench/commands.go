package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// commands are all but those of wholeStore. Unfiltered, calls and conversations are as long as the store.
var commands = []row{
	{"oncue --version", "", nil},
	{"oncue init {new}.yaml", "", nil},
	{"oncue doctor --tool-url {standIn}/callback", "", nil},
	{"oncue export", "", nil},
	{"oncue diff -", "{output}", exported},
	{"oncue apply -", "{output}", exported},
	{"oncue workspace list", "", nil},
	{"oncue workspace create Another", "", nil},
	{"oncue workspace key {id} laptop", "", aWorkspace},
	{"oncue key list", "", nil},
	{"oncue key create backend", "", nil},
	{"oncue key revoke {id}", "", aKey},

	{"oncue calls --user u-1", "", nil},
	{"oncue calls --user u-1 --csv", "", nil},
	{"oncue calls --status UNKNOWN", "", nil},
	{"oncue calls {callId}", "", nil},
	{"oncue reconcile {callId} FAILED", "", unknownCall},
	{"oncue messages", "", nil},
	{"oncue messages --conversation {id}", "", nil},
	{"oncue messages {messageId}", "", nil},
	{"oncue redeliver {messageId}", "", deadMessage},
	{"oncue redeliver --since 1h", "", deadMessage},
	{"oncue pause message", "", resumed},
	{"oncue resume message", "", paused},
	{"oncue usage", "", nil},

	{"oncue chat unsure --user {new}", "Order one.\n", nil},
	{"oncue conversations --user u-1", "", nil},
	{"oncue user export u-1", "", nil},
	{"oncue user erase {new} --yes", "", settledUser},
	{"oncue takeover {id}", "", released},
	{"oncue say {id} Hello", "", nil},
	{"oncue release {id}", "", takenOver},
	{"oncue memory {id}", "", aMemory},
	{"oncue memory {id} --set Roses", "", nil},
	{"oncue memory {id} --clear", "", aMemory},
	{"oncue scheduled {id}", "", scheduled},
	{"oncue scheduled {id} --cancel {inputId}", "", scheduled},
	{"oncue import -", `{"personaUid":"` + personaUID + `","userId":"{new}","externalId":"1","role":"user","text":"Hi"}`, nil},
}

// listedCommand is a line of --help that names a command, after its parent's name if it has one.
var listedCommand = regexp.MustCompile(`(?m)^  (?:[a-z-]+ )?([a-z][a-z-]*)  `)

// commandNames lists the commands below one, as its --help does, or else that one itself.
func (sc *scene) commandNames(parent string) (names []string, err error) {
	var help []byte
	if err := sc.do(parent+" --help", "", &help); err != nil {
		return nil, err
	}
	for _, listed := range listedCommand.FindAllSubmatch(help, -1) {
		below, err := sc.commandNames(parent + " " + string(listed[1]))
		if err != nil {
			return nil, err
		}
		names = append(names, below...)
	}
	if names == nil {
		names = []string{parent}
	}
	return names, nil
}

// command runs in the data folder, so that what it writes goes when that does.
func (sc *scene) command(arguments, input string, output *[]byte) error {
	binary, err := filepath.Abs(sc.binary)
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(sc.ctx, binary, strings.Fields(arguments)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = sc.data, strings.NewReader(input), &complaint
	cmd.Env = append(os.Environ(), "ONCUE_URL=http://"+sc.addr, "ONCUE_KEY="+sc.adminKey, "ONCUE_ROOT_KEY="+sc.rootKey,
		"ONCUE_TOOL_SECRET="+sc.standIn.secret.String())
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("oncue %s: %w\n%s%s", arguments, err, out, &complaint)
	} else if output != nil {
		*output = out
	}
	return nil
}
