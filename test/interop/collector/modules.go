package main

import (
	"encoding/json"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/component"
)

// modulesCommand prints what the OpAMP extension would report as available components. Unlike
// `components`, it includes old names.
func modulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "modules",
		Short: "Outputs the module of every component name, as JSON",
		RunE: func(command *cobra.Command, _ []string) error {
			all, err := factories()
			if err != nil {
				return err
			}
			return json.NewEncoder(command.OutOrStdout()).Encode(map[string]map[component.Type]string{
				"receivers":  all.ReceiverModules,
				"processors": all.ProcessorModules,
				"exporters":  all.ExporterModules,
				"connectors": all.ConnectorModules,
				"extensions": all.ExtensionModules,
			})
		},
	}
}
