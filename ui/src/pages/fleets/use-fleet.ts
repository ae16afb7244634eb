import { useOutletContext } from 'react-router';
import type { FleetView } from '#api';
import type { Tagged } from '../../api/client';

/** In a tab of a fleet's page. */
export function useFleet(): Tagged<FleetView> {
  return useOutletContext();
}
