import { Counter, Gauge, type Registry } from 'prom-client';

export interface GatewayMetrics {
  messages: Counter;
  offers: Counter;
  throttles: Counter;
  leaseLapses: Counter;
  rejections: Counter<'status'>;
  gauge(name: string, help: string, read: () => number): void;
}

export function gatewayMetrics(registry: Registry): GatewayMetrics {
  const options = (name: string, help: string): ConstructorParameters<typeof Counter>[0] => ({
    name: `tidegate_gateway_${name}`,
    help,
    registers: [registry],
  });
  return {
    messages: new Counter(options('messages_total', 'OpAMP messages received.')),
    offers: new Counter(options('offers_total', 'Configs offered to agents.')),
    throttles: new Counter(options('throttles_total', 'Pauses of sockets that sent too much.')),
    leaseLapses: new Counter(options('lease_lapses_total', 'Leases that were lost and regained.')),
    rejections: new Counter({
      ...options('rejections_total', 'Handshakes and polls refused, by HTTP status.'),
      labelNames: ['status'],
    }),
    gauge(name, help, read) {
      const gauge: Gauge = new Gauge({ ...options(name, help), collect: () => gauge.set(read()) });
    },
  };
}
