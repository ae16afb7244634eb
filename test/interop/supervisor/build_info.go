package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/google/uuid"
	"github.com/open-telemetry/opamp-go/protobufs"
	"go.yaml.in/yaml/v3"
)

var componentKinds = []string{"connectors", "exporters", "extensions", "processors", "receivers"}

// buildInfo is what `otelcol components` prints.
type buildInfo struct {
	Build struct{ Command, Version string }          `yaml:"buildinfo"`
	Kinds map[string][]struct{ Name, Module string } `yaml:",inline"`

	modules map[string]map[string]string
}

func readBuildInfo(executable string) (buildInfo, error) {
	var info buildInfo
	output, err := exec.Command(executable, "components").Output()
	if err == nil {
		err = yaml.Unmarshal(output, &info)
	}
	if err != nil {
		return info, fmt.Errorf("%s did not list its components (%w); check agent.executable", executable, err)
	}
	info.modules = info.readModules(executable)
	return info, nil
}

// readModules maps kinds to names to modules. Our collector has a command that includes old names, as a
// builder-made collector's OpAMP extension does. Any other is reported like a hand-assembled one.
func (b buildInfo) readModules(executable string) map[string]map[string]string {
	modules := map[string]map[string]string{}
	output, err := exec.Command(executable, "modules").Output()
	if err == nil && json.Unmarshal(output, &modules) == nil {
		return modules
	}
	for _, kind := range componentKinds {
		modules[kind] = map[string]string{}
		for _, component := range b.Kinds[kind] {
			modules[kind][component.Name] = component.Module
		}
	}
	return modules
}

func (b buildInfo) components() *protobufs.AvailableComponents {
	hash := sha256.New()
	kinds := map[string]*protobufs.ComponentDetails{}
	for _, kind := range componentKinds {
		types := map[string]*protobufs.ComponentDetails{}
		for _, name := range slices.Sorted(maps.Keys(b.modules[kind])) {
			module := b.modules[kind][name]
			fmt.Fprintln(hash, kind, name, module)
			types[name] = &protobufs.ComponentDetails{
				Metadata: keyValues(map[string]string{"code.namespace": module}),
			}
		}
		kinds[kind] = &protobufs.ComponentDetails{SubComponentMap: types}
	}
	return &protobufs.AvailableComponents{Components: kinds, Hash: hash.Sum(nil)}
}

func (b buildInfo) description(uid uuid.UUID, s *settings) *protobufs.AgentDescription {
	hostName, _ := os.Hostname()
	identifying := map[string]string{
		"service.name":        b.Build.Command,
		"service.version":     b.Build.Version,
		"service.instance.id": uid.String(),
	}
	nonIdentifying := map[string]string{
		"host.name": hostName,
		"host.arch": runtime.GOARCH,
		"os.type":   runtime.GOOS,
	}
	maps.Copy(identifying, s.Agent.Description.Identifying)
	maps.Copy(nonIdentifying, s.Agent.Description.NonIdentifying)
	return &protobufs.AgentDescription{
		IdentifyingAttributes:    keyValues(identifying),
		NonIdentifyingAttributes: keyValues(nonIdentifying),
	}
}

func keyValues(attributes map[string]string) []*protobufs.KeyValue {
	var pairs []*protobufs.KeyValue
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		value := &protobufs.AnyValue_StringValue{StringValue: attributes[key]}
		pairs = append(pairs, &protobufs.KeyValue{Key: key, Value: &protobufs.AnyValue{Value: value}})
	}
	return pairs
}
