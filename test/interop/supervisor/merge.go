package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/open-telemetry/opamp-go/protobufs"
	"go.yaml.in/yaml/v3"
)

const (
	ownTelemetryLayer = "$OWN_TELEMETRY_CONFIG"
	extensionLayer    = "$OPAMP_EXTENSION_CONFIG"
	remoteLayer       = "$REMOTE_CONFIG"
)

// Internal metrics are off, or every collector on the machine would want the same port.
// Upstream copies the agent's whole description into the resource; one attribute stands for it.
const ownTelemetry = `
service:
  telemetry:
    metrics: {level: none}
    resource: {attributes: [{name: os.type, value: ` + runtime.GOOS + `}]}
`

const extensionBlock = `
extensions: {health_check/supervisor: {endpoint: %q}}
service: {extensions: [health_check/supervisor]}
`

// mergedConfig is comparable: two that are equal need no restart.
type mergedConfig struct {
	text string
	// An offer without any entry stops the collector. One entry with an empty body does not.
	emptyMap bool
}

func merge(files []string, healthAddress string, remote *protobufs.AgentRemoteConfig) (mergedConfig, error) {
	entries := remote.GetConfig().GetConfigMap()
	tree := map[string]any{}
	for _, layer := range layersInOrder(files) {
		var err error
		switch layer {
		case ownTelemetryLayer:
			err = overlayText(tree, []byte(ownTelemetry))
		case extensionLayer:
			err = overlayText(tree, fmt.Appendf(nil, extensionBlock, healthAddress))
		case remoteLayer:
			err = overlayEntries(tree, entries)
		default:
			overlayFile(tree, layer)
		}
		if err != nil {
			return mergedConfig{}, err
		}
	}
	text, err := yaml.Marshal(tree)
	return mergedConfig{text: string(text), emptyMap: remote != nil && len(entries) == 0}, err
}

// layersInOrder gives each special layer that config_files does not name its default place.
func layersInOrder(files []string) []string {
	layers := slices.Clone(files)
	if !slices.Contains(layers, ownTelemetryLayer) {
		layers = slices.Insert(layers, 0, ownTelemetryLayer)
	}
	for _, special := range []string{extensionLayer, remoteLayer} {
		if !slices.Contains(layers, special) {
			layers = append(layers, special)
		}
	}
	return layers
}

// overlayFile skips a local file that is missing or broken, as upstream does.
func overlayFile(tree map[string]any, path string) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = overlayText(tree, text)
	}
	if err != nil {
		log.Printf("skipping the local config %s: %v", path, err)
	}
}

// overlayEntries goes by key, bytewise, with the nameless entry last.
func overlayEntries(tree map[string]any, entries map[string]*protobufs.AgentConfigObject) error {
	keys := slices.Sorted(maps.Keys(entries))
	if len(keys) > 0 && keys[0] == "" {
		keys = append(keys[1:], "")
	}
	for _, key := range keys {
		if err := overlayText(tree, entries[key].GetBody()); err != nil {
			return fmt.Errorf("the remote config entry %q is not a YAML map: %w", key, err)
		}
	}
	return nil
}

func overlayText(tree map[string]any, text []byte) error {
	var layer map[string]any
	if err := yaml.Unmarshal(text, &layer); err != nil {
		return err
	}
	overlay(tree, layer, "")
	return nil
}

// overlay merges maps deeply and replaces everything else, except the list of enabled extensions.
func overlay(tree, layer map[string]any, parent string) {
	for key, value := range layer {
		path := parent + "/" + key
		oldMap, wasMap := tree[key].(map[string]any)
		newMap, isMap := value.(map[string]any)
		oldList, _ := tree[key].([]any)
		newList, _ := value.([]any)
		switch {
		case wasMap && isMap:
			overlay(oldMap, newMap, path)
		case path == "/service/extensions":
			tree[key] = union(oldList, newList)
		default:
			tree[key] = value
		}
	}
}

func union(list, additions []any) []any {
	for _, addition := range additions {
		// Only names are compared: comparing two maps would panic.
		if name, isName := addition.(string); !isName || !slices.Contains(list, any(name)) {
			list = append(list, addition)
		}
	}
	return list
}
