package main

import (
	"errors"
	"reflect"
	"runtime"
	"runtime/debug"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/opampextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/attributesprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector/forwardconnector"
	"go.opentelemetry.io/collector/exporter/debugexporter"
	"go.opentelemetry.io/collector/exporter/nopexporter"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/processor/batchprocessor"
	"go.opentelemetry.io/collector/receiver/nopreceiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
)

// Set with -ldflags "-X main.withoutExporter=...", for a build that lacks one.
var withoutExporter string

func factories() (otelcol.Factories, error) {
	all := otelcol.Factories{Telemetry: otelconftelemetry.NewFactory()}
	err := errors.Join(
		register(&all.Receivers, &all.ReceiverModules, nopreceiver.NewFactory, otlpreceiver.NewFactory),
		register(&all.Processors, &all.ProcessorModules,
			attributesprocessor.NewFactory,
			batchprocessor.NewFactory,
			resourceprocessor.NewFactory,
		),
		register(&all.Exporters, &all.ExporterModules,
			debugexporter.NewFactory,
			fileexporter.NewFactory,
			nopexporter.NewFactory,
			otlphttpexporter.NewFactory,
		),
		register(&all.Connectors, &all.ConnectorModules, forwardconnector.NewFactory),
		register(&all.Extensions, &all.ExtensionModules,
			healthcheckextension.NewFactory,
			opampextension.NewFactory,
		),
	)
	if withoutExporter != "" {
		delete(all.Exporters, component.MustNewType(withoutExporter))
	}
	return all, err
}

// register fills in one kind. As in a builder-made collector, an old name has a module too.
func register[F component.Factory](
	factories *map[component.Type]F,
	modules *map[component.Type]string,
	constructors ...func() F,
) error {
	*factories = map[component.Type]F{}
	*modules = map[component.Type]string{}
	for _, constructor := range constructors {
		byName, err := otelcol.MakeFactoryMap(constructor())
		if err != nil {
			return err
		}
		for name, factory := range byName {
			(*factories)[name] = factory
			(*modules)[name] = moduleOf(constructor)
		}
	}
	return nil
}

// moduleOf reads "module version" from the binary itself, so that it cannot drift from go.mod.
func moduleOf(constructor any) string {
	name := runtime.FuncForPC(reflect.ValueOf(constructor).Pointer()).Name()
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range build.Deps {
			if name == dependency.Path+".NewFactory" {
				return dependency.Path + " " + dependency.Version
			}
		}
	}
	return ""
}
