import Long from 'long';
import type { opamp } from '../generated/opamp.js';
import type { Attributes, AttributeValue } from '../messages.js';
import { readMap, viewBytes, writeMap } from './scalars.js';

export function readAttributes(pairs: opamp.IKeyValue[] | null | undefined): Attributes {
  return readMap(pairs, readValue);
}

export function writeAttributes(attributes: Attributes): opamp.IKeyValue[] {
  return writeMap(attributes, writeValue);
}

function readValue(value: opamp.IAnyValue | null | undefined): AttributeValue {
  if (!value) return null;
  if (value.stringValue != null) return value.stringValue;
  if (value.boolValue != null) return value.boolValue;
  if (value.intValue != null) {
    const number = value.intValue.toNumber();
    return Number.isSafeInteger(number) ? number : value.intValue.toString();
  }
  if (value.doubleValue != null) {
    return Number.isFinite(value.doubleValue) ? value.doubleValue : String(value.doubleValue);
  }
  if (value.arrayValue) return (value.arrayValue.values ?? []).map(readValue);
  if (value.kvlistValue) return readAttributes(value.kvlistValue.values);
  if (value.bytesValue) return viewBytes(value.bytesValue).toString('hex');
  return null;
}

function writeValue(value: AttributeValue): opamp.IAnyValue {
  if (value === null) return {};
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') {
    return Number.isSafeInteger(value)
      ? { intValue: Long.fromNumber(value) }
      : { doubleValue: value };
  }
  if (Array.isArray(value)) return { arrayValue: { values: value.map(writeValue) } };
  return { kvlistValue: { values: writeAttributes(value) } };
}
