package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/open-telemetry/opamp-go/protobufs"
	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
)

// settings is the part of upstream's file format that the stand-in honours. Other keys are refused.
type settings struct {
	Server struct {
		Endpoint string                 `mapstructure:"endpoint"`
		Headers  http.Header            `mapstructure:"headers"`
		TLS      configtls.ClientConfig `mapstructure:"tls"`
	} `mapstructure:"server"`

	Capabilities map[string]bool `mapstructure:"capabilities"`

	Agent struct {
		Executable   string        `mapstructure:"executable"`
		ConfigFiles  []string      `mapstructure:"config_files"`
		ApplyTimeout time.Duration `mapstructure:"config_apply_timeout"`
		Validate     bool          `mapstructure:"validate_config"`
		CrashLogKiB  int           `mapstructure:"collector_crash_log_snippet_kib"`
		Description  struct {
			Identifying    map[string]string `mapstructure:"identifying_attributes"`
			NonIdentifying map[string]string `mapstructure:"non_identifying_attributes"`
		} `mapstructure:"description"`
	} `mapstructure:"agent"`

	Storage struct {
		Directory string `mapstructure:"directory"`
	} `mapstructure:"storage"`
}

type capabilities = protobufs.AgentCapabilities

// Since v0.161.0, upstream reports config status whenever it accepts config, and ignores this key.
const deprecatedCapability = "reports_remote_config"

var capabilityBits = map[string]capabilities{
	deprecatedCapability: 0,
	"accepts_remote_config": protobufs.AgentCapabilities_AgentCapabilities_AcceptsRemoteConfig |
		protobufs.AgentCapabilities_AgentCapabilities_ReportsRemoteConfig,
	"accepts_restart_command":      protobufs.AgentCapabilities_AgentCapabilities_AcceptsRestartCommand,
	"reports_available_components": protobufs.AgentCapabilities_AgentCapabilities_ReportsAvailableComponents,
	"reports_effective_config":     protobufs.AgentCapabilities_AgentCapabilities_ReportsEffectiveConfig,
	"reports_health":               protobufs.AgentCapabilities_AgentCapabilities_ReportsHealth,
	"reports_heartbeat":            protobufs.AgentCapabilities_AgentCapabilities_ReportsHeartbeat,
	"reports_own_logs":             protobufs.AgentCapabilities_AgentCapabilities_ReportsOwnLogs,
	"reports_own_metrics":          protobufs.AgentCapabilities_AgentCapabilities_ReportsOwnMetrics,
	"reports_own_traces":           protobufs.AgentCapabilities_AgentCapabilities_ReportsOwnTraces,
}

var capabilitiesOnByDefault = []string{
	"reports_effective_config", "reports_health", "reports_heartbeat", "reports_own_metrics",
}

// loadSettings uses the library that upstream does, so ${env:...} and loose types read alike.
func loadSettings(ctx context.Context, path string) (*settings, error) {
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:              []string{"file:" + path},
		DefaultScheme:     "env",
		ProviderFactories: []confmap.ProviderFactory{envprovider.NewFactory(), fileprovider.NewFactory()},
	})
	if err != nil {
		return nil, err
	}
	document, err := resolver.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	loaded := &settings{}
	loaded.Agent.ApplyTimeout = 5 * time.Second
	if err := document.Unmarshal(loaded); err != nil {
		return nil, err
	}
	return loaded, loaded.check()
}

func (s *settings) check() error {
	for name := range s.Capabilities {
		if _, known := capabilityBits[name]; !known {
			return errors.New("the stand-in has no capability " + name + "; remove it")
		}
	}
	if s.Capabilities[deprecatedCapability] {
		log.Printf("%s has no effect, and upstream means to refuse it; remove it", deprecatedCapability)
	}
	switch {
	case !slices.Contains([]string{"ws", "wss", "http", "https"}, s.scheme()):
		return errors.New("set server.endpoint to a ws, wss, http or https URL")
	case s.Agent.Executable == "":
		return errors.New("set agent.executable to the collector's path")
	case s.Agent.ApplyTimeout <= 0:
		return errors.New("set agent.config_apply_timeout to a positive duration")
	case s.Storage.Directory == "":
		// Upstream defaults to a system directory, where a test has no business.
		return errors.New("set storage.directory; the stand-in has no default for it")
	}
	return nil
}

func (s *settings) scheme() string {
	endpoint, err := url.Parse(s.Server.Endpoint)
	if err != nil {
		return ""
	}
	return endpoint.Scheme
}

func (s *settings) has(capability string) bool {
	if on, given := s.Capabilities[capability]; given {
		return on
	}
	return slices.Contains(capabilitiesOnByDefault, capability)
}

func (s *settings) announced() capabilities {
	all := protobufs.AgentCapabilities_AgentCapabilities_ReportsStatus
	for name, bits := range capabilityBits {
		if s.has(name) {
			all |= bits
		}
	}
	return all
}
