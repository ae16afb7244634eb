import pg from 'pg';
import { until } from './until.js';

// A step saves its proposal after its other writes, and before it takes the ledger's lock. Held
// there, it has done all its work and committed none, and steps of other fleets can go on.
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS held_steps (lock serial, proposal text, phase text, batch int);

  CREATE OR REPLACE FUNCTION hold_step() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock_shared(lock) FROM held_steps
      WHERE (proposal, phase, batch) = (OLD.id, OLD.phase, OLD.batch);
    RETURN NEW;
  END
  $$;

  CREATE OR REPLACE TRIGGER hold_step BEFORE UPDATE ON proposals
    FOR EACH ROW WHEN (NEW.phase <> OLD.phase) EXECUTE FUNCTION hold_step()`;

const WAITERS = `
  SELECT FROM pg_locks JOIN held_steps ON objid = lock
  WHERE locktype = 'advisory' AND NOT granted AND proposal = $1`;

/** Holds chosen steps of proposals inside their transactions, until `lift`. */
export async function aStepBarrier(stack) {
  await stack.sql(SCHEMA);
  const holder = new pg.Client({ connectionString: stack.databaseUrl });
  await holder.connect();

  return {
    async hold(proposal, { phase, batch }) {
      const [{ lock }] = await stack.sql(
        'INSERT INTO held_steps (proposal, phase, batch) VALUES ($1, $2, $3) RETURNING lock',
        [proposal.id, phase, batch],
      );
      await holder.query('SELECT pg_advisory_lock($1)', [lock]);
    },
    isReachedBy: ({ id }) => until(async () => (await stack.sql(WAITERS, [id])).length > 0),
    lift: () => holder.end(),
  };
}
