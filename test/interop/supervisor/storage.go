package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"
)

const (
	stateFile        = "persistent_state.yaml"
	remoteConfigFile = "remote-config.pb"
	statusFile       = "remote-config-status.pb"
	effectiveFile    = "effective.yaml"
	candidateFile    = "candidate.yaml"
	collectorLogFile = "agent.log"
)

// savedState has upstream's file name and key, since `tidegate updater` reads it.
type savedState struct {
	UID uuid.UUID `yaml:"instance_id"`
}

// storage is the directory whose contents outlast the process.
type storage string

func (s storage) path(name string) string {
	return filepath.Join(string(s), name)
}

// write leaves either the old contents or the new, even if the process is killed.
func (s storage) write(name string, contents []byte) error {
	staged := s.path(name + ".new")
	if err := os.WriteFile(staged, contents, 0o600); err != nil {
		return err
	}
	return os.Rename(staged, s.path(name))
}

func (s storage) save(name string, message proto.Message) error {
	contents, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return s.write(name, contents)
}

func (s storage) load(name string, into proto.Message) (found bool, err error) {
	contents, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, proto.Unmarshal(contents, into)
}

func (s storage) loadOrCreateUID() (uuid.UUID, error) {
	text, err := os.ReadFile(s.path(stateFile))
	if err == nil {
		var state savedState
		err = yaml.Unmarshal(text, &state)
		return state.UID, err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return uuid.Nil, err
	}
	uid := uuid.Must(uuid.NewV7())
	return uid, s.saveUID(uid)
}

func (s storage) saveUID(uid uuid.UUID) error {
	text, err := yaml.Marshal(savedState{UID: uid})
	if err != nil {
		return err
	}
	return s.write(stateFile, text)
}
