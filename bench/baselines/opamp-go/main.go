// A baseline on the opamp-go module. It offers a config to every agent, and stores nothing.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"

	"github.com/open-telemetry/opamp-go/protobufs"
	"github.com/open-telemetry/opamp-go/server"
	"github.com/open-telemetry/opamp-go/server/types"
)

const capabilities = uint64(protobufs.ServerCapabilities_ServerCapabilities_AcceptsStatus |
	protobufs.ServerCapabilities_ServerCapabilities_OffersRemoteConfig |
	protobufs.ServerCapabilities_ServerCapabilities_AcceptsEffectiveConfig)

// The instance uid behind each connection.
var agents sync.Map

func onMessage(_ context.Context, agent types.Connection, message *protobufs.AgentToServer) *protobufs.ServerToAgent {
	agents.LoadOrStore(agent, message.InstanceUid)
	return &protobufs.ServerToAgent{InstanceUid: message.InstanceUid, Capabilities: capabilities}
}

func onConnecting(*http.Request) types.ConnectionResponse {
	return types.ConnectionResponse{
		Accept: true,
		ConnectionCallbacks: types.ConnectionCallbacks{
			OnMessage:         onMessage,
			OnConnectionClose: func(agent types.Connection) { agents.Delete(agent) },
		},
	}
}

func deploy(response http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	hash := sha256.Sum256(body)
	offer := &protobufs.AgentRemoteConfig{
		ConfigHash: hash[:],
		Config: &protobufs.AgentConfigMap{
			ConfigMap: map[string]*protobufs.AgentConfigObject{"": {Body: body, ContentType: "text/yaml"}},
		},
	}
	agents.Range(func(agent, uid any) bool {
		message := &protobufs.ServerToAgent{InstanceUid: uid.([]byte), RemoteConfig: offer}
		if err := agent.(types.Connection).Send(request.Context(), message); err != nil {
			log.Print(err)
		}
		return true
	})
}

func main() {
	settings := server.Settings{Callbacks: types.Callbacks{OnConnecting: onConnecting}}
	opamp, withConnection, err := server.New(nil).Attach(settings)
	if err != nil {
		log.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/v1/opamp", opamp)
	routes.HandleFunc("POST /deploy", deploy)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		// Standard input closes when the benchmark ends, however it ends.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	log.Fatal((&http.Server{Handler: routes, ConnContext: withConnection}).Serve(listener))
}
