import { createBrowserRouter, Navigate, type RouteObject } from 'react-router';
import { AgentPage } from './pages/agents/agent-page';
import { AgentsPage } from './pages/agents/agents-page';
import { AuditPage } from './pages/audit/audit-page';
import { CatalogTab } from './pages/clusters/catalog-tab';
import { ClusterPage } from './pages/clusters/cluster-page';
import { ClusterListTab, ClustersPage } from './pages/clusters/clusters-page';
import { BundlePage } from './pages/configs/bundle-page';
import { ConfigPage } from './pages/configs/config-page';
import { VersionPage } from './pages/configs/version-page';
import { BuildTab } from './pages/fleets/build-tab';
import { FlagPage } from './pages/fleets/flag-page';
import { FlagsTab } from './pages/fleets/flags-tab';
import { FleetAuditTab, FleetPage, MembersTab } from './pages/fleets/fleet-page';
import { FleetsPage } from './pages/fleets/fleets-page';
import { NewFleetPage } from './pages/fleets/new-fleet-page';
import { RulesTab } from './pages/fleets/rules-tab';
import { ServingTab } from './pages/fleets/serving-tab';
import { SettingsTab } from './pages/fleets/settings-tab';
import { GitTab } from './pages/git/git-tab';
import { OverviewPage } from './pages/overview/overview-page';
import { ProposalPage } from './pages/proposals/proposal-page';
import { ProposalsPage } from './pages/proposals/proposals-page';
import { ComparisonTab } from './pages/releases/comparison-tab';
import { ImpactTab } from './pages/releases/impact-tab';
import { ReleaseListTab } from './pages/releases/release-list-tab';
import { ReleasePage } from './pages/releases/release-page';
import { ReleasesPage } from './pages/releases/releases-page';
import { RolloutPage } from './pages/rollouts/rollout-page';
import { RolloutsPage } from './pages/rollouts/rollouts-page';
import { EnrollmentTab } from './pages/settings/enrollment-tab';
import { NotificationsTab } from './pages/settings/notifications-tab';
import { SettingsPage } from './pages/settings/settings-page';
import { UserPage } from './pages/settings/user-page';
import { UsersTab } from './pages/settings/users-tab';
import { CollectorTab } from './pages/upgrades/collector-tab';
import { App } from './shell/app';
import { BrokenPage, MissingPage } from './shell/mishaps';

// A name never starts with a dash, so `-/new` cannot hide a fleet or a config called "new".
// The server lists the first segments too, in src/api/ui.ts.
const pages: RouteObject[] = [
  { index: true, Component: OverviewPage },
  { path: 'sign-in', element: <Navigate to="/" replace /> },
  { path: 'agents', Component: AgentsPage },
  { path: 'agents/:id', Component: AgentPage },
  { path: 'fleets', Component: FleetsPage },
  { path: 'fleets/-/new', Component: NewFleetPage },
  {
    path: 'fleets/:fleet',
    Component: FleetPage,
    children: [
      { index: true, Component: ServingTab },
      { path: 'flags', Component: FlagsTab },
      { path: 'members', Component: MembersTab },
      { path: 'rules', Component: RulesTab },
      { path: 'collector', Component: CollectorTab },
      { path: 'build', Component: BuildTab },
      { path: 'audit', Component: FleetAuditTab },
      { path: 'settings', Component: SettingsTab },
    ],
  },
  { path: 'fleets/:fleet/configs/-/new', Component: ConfigPage },
  { path: 'fleets/:fleet/configs/:name', Component: ConfigPage },
  { path: 'fleets/:fleet/bundles/-/new', Component: BundlePage },
  { path: 'fleets/:fleet/bundles/:name', Component: BundlePage },
  { path: 'fleets/:fleet/flags/-/new', Component: FlagPage },
  { path: 'fleets/:fleet/flags/:name', Component: FlagPage },
  { path: 'versions/:id', Component: VersionPage },
  { path: 'rollouts', Component: RolloutsPage },
  { path: 'rollouts/:id', Component: RolloutPage },
  { path: 'proposals', Component: ProposalsPage },
  { path: 'proposals/:id', Component: ProposalPage },
  {
    path: 'releases',
    Component: ReleasesPage,
    children: [
      { index: true, Component: ImpactTab },
      { path: 'all', Component: ReleaseListTab },
      { path: 'compare', Component: ComparisonTab },
    ],
  },
  { path: 'releases/:distribution/:version', Component: ReleasePage },
  {
    path: 'clusters',
    Component: ClustersPage,
    children: [
      { index: true, Component: ClusterListTab },
      { path: '-/catalog', Component: CatalogTab },
    ],
  },
  { path: 'clusters/:name', Component: ClusterPage },
  { path: 'audit', Component: AuditPage },
  {
    path: 'settings',
    Component: SettingsPage,
    children: [
      { index: true, Component: EnrollmentTab },
      { path: 'users', Component: UsersTab },
      { path: 'notifications', Component: NotificationsTab },
      { path: 'git', Component: GitTab },
    ],
  },
  { path: 'settings/users/:name', Component: UserPage },
  { path: '*', Component: MissingPage },
];

export const router = createBrowserRouter([
  {
    Component: App,
    ErrorBoundary: BrokenPage,
    children: [{ ErrorBoundary: BrokenPage, children: pages }],
  },
]);
