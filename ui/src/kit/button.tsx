import { Tooltip, TooltipContent, TooltipPortal, TooltipTrigger } from '@radix-ui/react-tooltip';
import { LoaderCircle, Lock, type LucideIcon } from 'lucide-react';
import { useId, type ComponentProps, type MouseEvent, type ReactNode } from 'react';
import { Link } from 'react-router';
import { toast } from './toasts';

export interface Look {
  tone?: 'primary' | 'danger' | 'plain' | 'quiet';
  icon?: LucideIcon;
  /** Why it cannot be used. It then stays in reach of the keyboard, and says so. */
  refusal?: string;
}

type ButtonProps = Look & ComponentProps<'button'> & { isBusy?: boolean };

export function Button(props: ButtonProps): ReactNode {
  const { tone = 'plain', icon, refusal, isBusy, onClick, children, ...rest } = props;
  const reasonId = useId();
  const Icon = isBusy ? LoaderCircle : refusal && icon ? Lock : icon;

  function press(event: MouseEvent<HTMLButtonElement>): void {
    if (!refusal && !isBusy) return onClick?.(event);
    event.preventDefault();
    // A finger cannot hover.
    if (refusal) toast(refusal);
  }

  return (
    <Tooltip>
      <TooltipTrigger
        type="button"
        className={`button ${tone}`}
        aria-disabled={Boolean(refusal) || isBusy || undefined}
        aria-describedby={refusal ? reasonId : undefined}
        onClick={press}
        {...rest}
      >
        {Icon && <Icon aria-hidden className={isBusy ? 'spinning' : undefined} />}
        {children}
      </TooltipTrigger>
      {refusal && (
        <>
          <span id={reasonId} hidden>
            {refusal}
          </span>
          <TooltipPortal>
            <TooltipContent className="tooltip" sideOffset={6} collisionPadding={8}>
              {refusal}
            </TooltipContent>
          </TooltipPortal>
        </>
      )}
    </Tooltip>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string }): ReactNode {
  return <Button className="button quiet square" aria-label={label} title={label} {...rest} />;
}

type LinkButtonProps = Look & {
  to: string;
  /** The address is a file to save, or a page of another program. */
  opens?: 'download' | 'tab';
  children: ReactNode;
};

export function LinkButton({ to, opens, children, ...look }: LinkButtonProps): ReactNode {
  const { tone = 'plain', icon: Icon, refusal } = look;
  if (refusal) return <Button {...look}>{children}</Button>;
  const manner = {
    download: { reloadDocument: true, download: true },
    tab: { target: '_blank', rel: 'noreferrer' },
  };
  return (
    <Link className={`button ${tone}`} to={to} {...(opens && manner[opens])}>
      {Icon && <Icon aria-hidden />}
      {children}
    </Link>
  );
}
