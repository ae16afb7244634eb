package main

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/open-telemetry/opamp-go/client"
	"github.com/open-telemetry/opamp-go/protobufs"
)

const (
	applying = protobufs.RemoteConfigStatuses_RemoteConfigStatuses_APPLYING
	applied  = protobufs.RemoteConfigStatuses_RemoteConfigStatuses_APPLIED
	failed   = protobufs.RemoteConfigStatuses_RemoteConfigStatuses_FAILED

	healthPollInterval = 50 * time.Millisecond
)

// supervisor is touched by the loop in run alone, except for tasks and effective.
type supervisor struct {
	settings      *settings
	timing        timing
	store         storage
	build         buildInfo
	healthAddress string
	client        client.OpAMPClient
	tasks         chan func()
	// The config on which the collector last came up, which is stale after a failed apply.
	effective atomic.Value

	uid       uuid.UUID
	lastHash  []byte
	config    mergedConfig
	collector *collector
	healthy   bool
	// Each is nil while nothing of its kind is due.
	applyWindowEnds <-chan time.Time
	restartIsDue    <-chan time.Time
}

func newSupervisor(settings *settings, intervals timing) (s *supervisor, err error) {
	s = &supervisor{
		settings: settings,
		timing:   intervals,
		store:    storage(settings.Storage.Directory),
		tasks:    make(chan func()),
	}
	if err = os.MkdirAll(settings.Storage.Directory, 0o700); err != nil {
		return nil, err
	}
	if s.uid, err = s.store.loadOrCreateUID(); err != nil {
		return nil, err
	}
	if s.build, err = readBuildInfo(settings.Agent.Executable); err != nil {
		return nil, err
	}
	if s.healthAddress, err = freeLoopbackAddress(); err != nil {
		return nil, err
	}
	return s, s.restoreConfig()
}

func (s *supervisor) restoreConfig() error {
	offer := &protobufs.AgentRemoteConfig{}
	found, err := s.store.load(remoteConfigFile, offer)
	if err != nil {
		return err
	}
	if !found || !s.settings.has("accepts_remote_config") {
		offer = nil
	}
	s.lastHash = offer.GetConfigHash()
	s.config, err = merge(s.settings.Agent.ConfigFiles, s.healthAddress, offer)
	return err
}

func (s *supervisor) run(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return fmt.Errorf("the OpAMP client did not start: %w", err)
	}
	s.restartCollector()

	healthPolls := time.Tick(healthPollInterval)
	for {
		var exited <-chan struct{}
		if s.collector != nil {
			exited = s.collector.exited
		}
		select {
		case task := <-s.tasks:
			task()
		case <-healthPolls:
			s.checkHealth()
		case <-exited:
			s.onExit()
		case <-s.restartIsDue:
			s.restartCollector()
		case <-s.applyWindowEnds:
			s.judgeConfig()
		case <-ctx.Done():
			s.stopCollector()
			return s.disconnect()
		}
	}
}

func (s *supervisor) applyOffer(offer *protobufs.AgentRemoteConfig) {
	// The client refuses a status whose hash is nil.
	s.lastHash = append([]byte{}, offer.GetConfigHash()...)
	config, err := merge(s.settings.Agent.ConfigFiles, s.healthAddress, offer)
	if err == nil && s.settings.Agent.Validate && config != s.config && !config.emptyMap {
		err = validateConfig(s.settings.Agent.Executable, s.store, config.text)
	}
	if err != nil {
		// Left open, an earlier offer's window would end by calling this one applied.
		s.applyWindowEnds = nil
		s.reportStatus(failed, err.Error())
		return
	}

	warn("saving the offer", s.store.save(remoteConfigFile, offer))
	if config == s.config {
		// Upstream says this even of a config that is still applying, or has crashed the collector.
		s.reportStatus(applied, "")
		return
	}
	s.config = config
	s.reportStatus(applying, "")
	s.applyWindowEnds = time.After(s.settings.Agent.ApplyTimeout)
	s.restartCollector()
}

func (s *supervisor) judgeConfig() {
	if s.checkHealth(); s.healthy {
		s.endApplyWindow(applied, "")
	} else {
		s.endApplyWindow(failed, "Config apply timeout exceeded")
	}
}

// endApplyWindow reports nothing once the window is over: a later crash leaves APPLIED standing.
func (s *supervisor) endApplyWindow(status protobufs.RemoteConfigStatuses, errorText string) {
	if s.applyWindowEnds != nil {
		s.applyWindowEnds = nil
		s.reportStatus(status, errorText)
	}
}

func (s *supervisor) adoptUID(bytes []byte) {
	uid, err := uuid.FromBytes(bytes)
	if err != nil {
		warn("reading the assigned uid", err)
		return
	}
	s.uid = uid
	warn("saving the uid", s.store.saveUID(uid))
	warn("describing the agent", s.client.SetAgentDescription(s.build.description(uid, s.settings)))
	s.restartCollector()
}

func (s *supervisor) restartCollector() {
	s.restartIsDue = nil
	if s.collector != nil {
		s.reportHealth(&protobufs.ComponentHealth{Status: "StatusStopping"})
		s.stopCollector()
	}
	if s.config.emptyMap {
		s.reportHealth(&protobufs.ComponentHealth{Healthy: true})
		s.endApplyWindow(applied, "")
		return
	}

	s.healthy = false
	err := s.store.write(effectiveFile, []byte(s.config.text))
	if err == nil {
		s.collector, err = startCollector(s.settings.Agent.Executable, s.store)
	}
	if err != nil {
		s.onFailure("The collector did not start: " + err.Error())
	}
}

func (s *supervisor) stopCollector() {
	if s.collector != nil {
		s.collector.stop()
		s.collector = nil
	}
}

func (s *supervisor) onExit() {
	code := s.collector.command.ProcessState.ExitCode()
	s.collector = nil
	tail := logTail(s.store, s.settings.Agent.CrashLogKiB)
	s.onFailure(fmt.Sprintf("The collector ended by itself, exit code=%d%s", code, tail))
}

func (s *supervisor) onFailure(errorText string) {
	s.reportHealth(&protobufs.ComponentHealth{LastError: errorText})
	s.endApplyWindow(failed, errorText)
	s.restartIsDue = time.After(s.timing.restartDelay)
}

// checkHealth waits for a run to come up. After that, only the process's end makes it unhealthy.
func (s *supervisor) checkHealth() {
	if s.collector == nil || s.healthy || !isReady(s.healthAddress) {
		return
	}
	s.reportEffectiveConfig()
	s.reportHealth(&protobufs.ComponentHealth{
		Healthy:           true,
		Status:            "StatusOK",
		StartTimeUnixNano: uint64(s.collector.startedAt.UnixNano()),
	})
}
