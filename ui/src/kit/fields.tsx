import { Search } from 'lucide-react';
import { useEffect, useEffectEvent, useId, useRef, useState } from 'react';
import type { ComponentProps, ReactNode } from 'react';
import { useSettled } from './settled';

export function Form(props: { onSubmit: () => void; children: ReactNode }): ReactNode {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events on through a dialog's portal, to the form around its button.
        event.stopPropagation();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}

interface Labelled<Value> {
  label: string;
  /** A few words beside the label. */
  note?: string;
  hint?: ReactNode;
  /** In a row whose columns speak for themselves. */
  hidesLabel?: boolean;
  value: Value;
  onChange: (value: Value) => void;
}

type FrameProps = Omit<Labelled<unknown>, 'value' | 'onChange'> & {
  children: (link: { id: string; 'aria-describedby'?: string }) => ReactNode;
};

function Frame({ label, note, hint, hidesLabel, children }: FrameProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <div className={hidesLabel ? 'visually-hidden' : undefined}>
        <label htmlFor={id}>{label}</label> {note && <span className="hint">{note}</span>}
      </div>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && (
        <p className="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

type TextFieldProps = Labelled<string> & Omit<ComponentProps<'input'>, 'value' | 'onChange'>;

export function TextField(props: TextFieldProps): ReactNode {
  const { label, note, hint, hidesLabel, onChange, ...input } = props;
  return (
    <Frame {...{ label, note, hint, hidesLabel }}>
      {(link) => (
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          {...link}
          {...input}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Frame>
  );
}

/** For what stands in addresses: fleets, configs, flags and variants. */
export const NAME_RULE = {
  required: true,
  pattern: '[A-Za-z0-9][A-Za-z0-9._\\-]{0,99}',
  title: 'Up to 100 letters, digits, dots, dashes or underscores. Start with a letter or digit.',
};

export function isName(text: string): boolean {
  return new RegExp(`^${NAME_RULE.pattern}$`).test(text);
}

export type Option<Value> = readonly [value: Value, label: string];

export function optionsOf<Value extends string>(values: readonly Value[]): Option<Value>[] {
  return values.map((value) => [value, value]);
}

type SelectProps<Value> = Labelled<Value> & {
  options: readonly Option<Value>[];
  required?: boolean;
};

export function SelectField<Value extends string>(props: SelectProps<Value>): ReactNode {
  const { value, onChange, options, required } = props;
  // Otherwise the first option would show while another value counts.
  const isListed = options.some(([option]) => option === value);
  return (
    <Frame {...props}>
      {(link) => (
        <select
          {...link}
          value={value}
          required={required}
          onChange={(event) => onChange(event.target.value as Value)}
        >
          {!isListed && <option value={value}>{value || 'Choose…'}</option>}
          {options.map(([option, label]) => (
            <option key={option} value={option}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Frame>
  );
}

export function CheckField({ label, hint, value, onChange }: Labelled<boolean>): ReactNode {
  const id = useId();
  return (
    <div className="check">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint ? `${id}-hint` : undefined}
        checked={value}
        onChange={(event) => onChange(event.target.checked)}
      />
      <label htmlFor={id}>{label}</label>
      {hint && (
        <p className="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

/** Reports its text once typing pauses. The key `/` leads to it. */
export function SearchField(props: Labelled<string> & { placeholder: string }): ReactNode {
  const { label, placeholder, value } = props;
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(value);
  const [lastValue, setLastValue] = useState(value);
  const settled = useSettled(text);
  if (value !== lastValue) {
    setLastValue(value);
    if (value !== settled) setText(value);
  }

  const report = useEffectEvent(() => settled !== value && props.onChange(settled));
  // Outside the effect, since a change of the address renders at once.
  useEffect(() => queueMicrotask(() => report()), [settled]);
  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      const isTyping = (event.target as Element).closest('input, select, [contenteditable]');
      if (event.key !== '/' || isTyping) return;
      event.preventDefault();
      input.current?.focus();
    }
    document.addEventListener('keydown', focusOnSlash);
    return () => document.removeEventListener('keydown', focusOnSlash);
  }, []);

  return (
    <div className="search">
      <Search aria-hidden />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={placeholder}
        autoCapitalize="off"
        spellCheck={false}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
    </div>
  );
}

export function Fieldset(props: { legend: string; hint?: string; children: ReactNode }): ReactNode {
  return (
    <fieldset>
      <legend>{props.legend}</legend>
      {props.hint && <p className="hint">{props.hint}</p>}
      {props.children}
    </fieldset>
  );
}
