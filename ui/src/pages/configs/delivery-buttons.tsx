import { Waves, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetView, VersionView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { DialogButton } from '../../kit/dialog-button';
import { Loaded } from '../../kit/loaded';
import { gitRefusalToServe } from '../../session/git-refusal';
import { useRefusal } from '../../session/user';
import { shortId } from '../../text';
import { DeployForm } from './deploy-form';
import { RolloutForm } from './rollout-form';

/** The two ways in which a version reaches agents. */
export function DeliveryButtons(props: { version: VersionView; refusal?: string }): ReactNode {
  const { version } = props;
  const read = useRead<FleetView>(path`/fleets/${version.fleet}`);
  const ofRole = useRefusal('operate', version.fleet);
  const refusal =
    gitRefusalToServe(read.data, version) ?? ofRole ?? props.refusal ?? whyUndeliverable(version);
  const isServed = read.data?.defaults[version.agentType] === version.id;
  const what = `${version.name}@${shortId(version.id)} to ${version.fleet}`;
  return (
    <>
      <DialogButton label="Deploy" title={`Deploy ${what}`} icon={Zap} refusal={refusal}>
        {(close) => (
          <Loaded read={read}>{(fleet) => <DeployForm {...{ fleet, version, close }} />}</Loaded>
        )}
      </DialogButton>
      <DialogButton
        label="Roll out"
        title={`Roll out ${what}`}
        tone="primary"
        icon={Waves}
        refusal={refusal ?? (isServed ? 'The fleet serves this version already.' : undefined)}
        isWide
      >
        {(close) => (
          <Loaded read={read}>{(fleet) => <RolloutForm {...{ fleet, version, close }} />}</Loaded>
        )}
      </DialogButton>
    </>
  );
}

function whyUndeliverable({ fragment, errors }: VersionView): string | undefined {
  if (fragment) return 'A fragment reaches agents only within a bundle.';
  return errors.length > 0 ? 'Mend its errors first.' : undefined;
}
