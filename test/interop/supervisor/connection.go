package main

import (
	"context"
	"errors"
	"log"
	"time"

	"github.com/open-telemetry/opamp-go/client"
	"github.com/open-telemetry/opamp-go/client/types"
	"github.com/open-telemetry/opamp-go/protobufs"
)

const goodbyeTimeout = 5 * time.Second

type clientLog struct{}

func (clientLog) Debugf(context.Context, string, ...any) {}

func (clientLog) Errorf(_ context.Context, format string, values ...any) {
	log.Printf(format, values...)
}

func (s *supervisor) connect(ctx context.Context) error {
	start := types.StartSettings{
		OpAMPServerURL:    s.settings.Server.Endpoint,
		Header:            s.settings.Server.Headers,
		InstanceUid:       types.InstanceUid(s.uid),
		HeartbeatInterval: &s.timing.heartbeat,
		Callbacks:         s.callbacks(ctx),
	}

	scheme := s.settings.scheme()
	if scheme == "wss" || scheme == "https" {
		var err error
		if start.TLSConfig, err = s.settings.Server.TLS.LoadTLSConfig(ctx); err != nil {
			return err
		}
	}
	if scheme == "ws" || scheme == "wss" {
		s.client = client.NewWebSocket(clientLog{})
	} else {
		s.client = client.NewHTTP(clientLog{})
	}

	status := &protobufs.RemoteConfigStatus{}
	found, err := s.store.load(statusFile, status)
	if found {
		start.RemoteConfigStatus = status
	}
	announced := s.settings.announced()
	if s.settings.has("reports_available_components") {
		err = errors.Join(err, s.client.SetAvailableComponents(s.build.components()))
	}
	err = errors.Join(
		err,
		s.client.SetAgentDescription(s.build.description(s.uid, s.settings)),
		s.client.SetHealth(&protobufs.ComponentHealth{Healthy: false}),
		s.client.SetCapabilities(&announced),
	)
	if err != nil {
		return err
	}
	return s.client.Start(context.WithoutCancel(ctx), start)
}

// callbacks run on the client's goroutines, so they hand their work to the supervisor's loop.
func (s *supervisor) callbacks(running context.Context) types.Callbacks {
	enqueue := func(task func()) {
		select {
		case s.tasks <- task:
		case <-running.Done():
		}
	}
	return types.Callbacks{
		OnError: func(_ context.Context, response *protobufs.ServerErrorResponse) {
			log.Printf("the server answered with an error: %s", response.GetErrorMessage())
		},
		OnMessage: func(_ context.Context, message *types.MessageData) {
			if message.AgentIdentification != nil {
				enqueue(func() { s.adoptUID(message.AgentIdentification.GetNewInstanceUid()) })
			}
			if message.RemoteConfig != nil {
				enqueue(func() { s.applyOffer(message.RemoteConfig) })
			}
		},
		OnCommand: func(_ context.Context, command *protobufs.ServerToAgentCommand) error {
			if command.GetType() == protobufs.CommandType_CommandType_Restart {
				enqueue(s.restartCollector)
			}
			return nil
		},
		GetEffectiveConfig: func(context.Context) (*protobufs.EffectiveConfig, error) {
			body, _ := s.effective.Load().([]byte)
			entries := map[string]*protobufs.AgentConfigObject{"": {Body: body}}
			return &protobufs.EffectiveConfig{ConfigMap: &protobufs.AgentConfigMap{ConfigMap: entries}}, nil
		},
	}
}

func (s *supervisor) disconnect() error {
	s.reportHealth(&protobufs.ComponentHealth{LastError: "Supervisor is shutdown"})
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTimeout)
	defer cancel()
	return s.client.Stop(ctx)
}

func (s *supervisor) reportHealth(health *protobufs.ComponentHealth) {
	s.healthy = health.Healthy
	if s.settings.has("reports_health") {
		health.StatusTimeUnixNano = uint64(time.Now().UnixNano())
		warn("reporting health", s.client.SetHealth(health))
	}
}

// reportStatus always speaks of the offer that was received last.
func (s *supervisor) reportStatus(status protobufs.RemoteConfigStatuses, errorText string) {
	report := &protobufs.RemoteConfigStatus{
		LastRemoteConfigHash: s.lastHash,
		Status:               status,
		ErrorMessage:         errorText,
	}
	warn("saving the config status", s.store.save(statusFile, report))
	warn("reporting the config status", s.client.SetRemoteConfigStatus(report))
}

func (s *supervisor) reportEffectiveConfig() {
	s.effective.Store([]byte(s.config.text))
	if s.settings.has("reports_effective_config") {
		warn("reporting the effective config", s.client.UpdateEffectiveConfig(context.Background()))
	}
}

func warn(action string, err error) {
	if err != nil {
		log.Printf("%s failed: %v", action, err)
	}
}
