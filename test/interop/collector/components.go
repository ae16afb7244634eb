package main

import (
	"errors"
	"reflect"
	"runtime/debug"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter"
	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/attributesprocessor"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter/debugexporter"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/processor/batchprocessor"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
)

func factories() (otelcol.Factories, error) {
	receivers, receiversErr := otelcol.MakeFactoryMap(otlpreceiver.NewFactory())
	processors, processorsErr := otelcol.MakeFactoryMap(
		attributesprocessor.NewFactory(),
		batchprocessor.NewFactory(),
		resourceprocessor.NewFactory(),
	)
	exporters, exportersErr := otelcol.MakeFactoryMap(
		debugexporter.NewFactory(),
		fileexporter.NewFactory(),
		otlphttpexporter.NewFactory(),
	)
	extensions, extensionsErr := otelcol.MakeFactoryMap(healthcheckextension.NewFactory())

	return otelcol.Factories{
		Receivers:        receivers,
		ReceiverModules:  modulesOf(receivers),
		Processors:       processors,
		ProcessorModules: modulesOf(processors),
		Exporters:        exporters,
		ExporterModules:  modulesOf(exporters),
		Extensions:       extensions,
		ExtensionModules: modulesOf(extensions),
		Telemetry:        otelconftelemetry.NewFactory(),
	}, errors.Join(receiversErr, processorsErr, exportersErr, extensionsErr)
}

// modulesOf reads each component's "module version" from the binary itself, so that it cannot
// drift from go.mod. Each of these components declares its config type at its module's root.
func modulesOf[F component.Factory](factories map[component.Type]F) map[component.Type]string {
	modules := map[component.Type]string{}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return modules
	}
	for name, factory := range factories {
		path := reflect.TypeOf(factory.CreateDefaultConfig()).Elem().PkgPath()
		for _, dependency := range build.Deps {
			if dependency.Path == path {
				modules[name] = path + " " + dependency.Version
			}
		}
	}
	return modules
}
