import { Check, Hand, Hourglass } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { ForecastView, Page, RolloutView, TargetView } from '#api';
import { path } from '../../api/client';
import { useRead } from '../../api/reads';
import { describeSelector } from '../../forms/conditions';
import { Bar, Legend } from '../../kit/bar';
import { Chips } from '../../kit/card';
import { signOf, Status } from '../../kit/status';
import { useNow } from '../../kit/time';
import { clock, counted, sum } from '../../text';

type Wave = RolloutView['waves'][number];

/** A larger wave is drawn from its totals, and its agents are not fetched. */
const MOST_CELLS = 200;

interface WavesProps {
  rollout: RolloutView;
  forecast: ForecastView | undefined;
}

export function Waves({ rollout, forecast }: WavesProps): ReactNode {
  return (
    <>
      <ol className="waves" aria-label="Waves">
        {rollout.waves.map((wave) => (
          <Column
            key={wave.number}
            rollout={rollout.id}
            wave={wave}
            expected={forecast?.waves.find(({ number }) => number === wave.number)?.agents}
          />
        ))}
      </ol>
      {forecast && forecast.atPromotion > 0 && (
        <p className="hint">
          No wave takes {counted(forecast.atPromotion, 'member')}. They get the version when the
          rollout completes.
        </p>
      )}
    </>
  );
}

interface ColumnProps {
  rollout: string;
  wave: Wave;
  /** How many agents it would take, if it has yet to start. */
  expected: number | undefined;
}

function Column({ rollout, wave, expected = 0 }: ColumnProps): ReactNode {
  const { number, state, spec, counts, approval, approvedBy, soakLeftMs } = wave;
  const size = sum(Object.values(counts));
  const toCome = size === 0 ? expected : 0;
  return (
    <li className="wave" data-tone={signOf(state).tone} aria-label={`Wave ${number}`}>
      <div className="spread">
        <h2>Wave {number}</h2>
        <Status state={state} isBadge />
      </div>
      <p className="hint">
        {describeSize(spec)}
        {size + toCome > 0 && ` · ${counted(size + toCome, 'agent')}${toCome ? ' expected' : ''}`}
      </p>
      <Chips items={describeSelector(spec.match)} />
      {size > MOST_CELLS && <Bar counts={counts} isTall />}
      {size > 0 && size <= MOST_CELLS && <Cells rollout={rollout} wave={number} />}
      {toCome > 0 && <Vacancies count={toCome} />}
      <div className="wave-foot">
        <Legend counts={counts} />
        {soakLeftMs !== null && <Soak leftMs={soakLeftMs} wholeMs={wave.soakMs} />}
        {approval && (
          <p className="status hint">
            {approvedBy ? <Check aria-hidden /> : <Hand aria-hidden />}
            {approvedBy ? `Approved by ${approvedBy}` : 'Starts on approval'}
          </p>
        )}
      </div>
    </li>
  );
}

function describeSize({ size, match }: Wave['spec']): string {
  if (size === undefined) return match ? 'All that match' : 'The rest';
  return size === 'canary' ? 'Canary' : `Up to ${size}`;
}

function Cells({ rollout, wave }: { rollout: string; wave: number }): ReactNode {
  const query = { wave, limit: MOST_CELLS };
  const targets = useRead<Page<TargetView>>(path`/rollouts/${rollout}/targets`, query).data?.items;
  // The legend and the table below say the same to a keyboard and a screen reader.
  return (
    <div className="cells" aria-hidden>
      {targets?.map(({ agent, name, state }) => {
        const { tone, Icon, word } = signOf(state);
        return (
          <Link
            key={agent}
            to={path`/agents/${agent}`}
            title={`${name ?? agent}: ${word}`}
            data-tone={tone}
            data-state={state}
            tabIndex={-1}
          >
            {tone !== 'neutral' && <Icon />}
          </Link>
        );
      })}
    </div>
  );
}

function Vacancies({ count }: { count: number }): ReactNode {
  if (count > MOST_CELLS) return <div className="bar tall" />;
  return (
    <div className="cells" aria-hidden>
      {Array.from({ length: count }, (_, index) => (
        <span key={index} />
      ))}
    </div>
  );
}

/** Counts down from the server's figure, so that the browser's clock may be wrong. */
function Soak({ leftMs, wholeMs }: { leftMs: number; wholeMs: number }): ReactNode {
  const now = useNow(250);
  const [heard, setHeard] = useState({ leftMs, at: now });
  if (heard.leftMs !== leftMs) setHeard({ leftMs, at: now });
  const left = Math.max(0, heard.leftMs - (now - heard.at));
  return (
    <div className="soak">
      <p className="status" role="timer">
        <Hourglass aria-hidden />
        {left > 0 ? `Soak ends in ${clock(left)}` : 'Soak is being judged'}
      </p>
      <progress aria-label="Soak" max={wholeMs} value={wholeMs - left} />
    </div>
  );
}
