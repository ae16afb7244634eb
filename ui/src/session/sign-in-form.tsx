import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { CallerView } from '#api';
import { send } from '../api/client';
import { queryClient, SIGN_IN } from '../api/reads';
import { Button } from '../kit/button';
import { Form, TextField } from '../kit/fields';
import { ErrorNotice } from '../kit/notice';
import { SingleSignOn, useSingleSignOn } from './single-sign-on';

export function SignInForm({ lastUser = '' }: { lastUser?: string }): ReactNode {
  const [usesToken, setUsesToken] = useState(false);
  const [name, setName] = useState(lastUser);
  const [secret, setSecret] = useState('');
  const singleSignOn = useSingleSignOn();
  const signIn = useMutation({
    mutationFn() {
      const body = usesToken ? { token: secret.trim() } : { name: name.trim(), password: secret };
      return send<CallerView>({ method: 'POST', path: SIGN_IN, body });
    },
    onSuccess({ data: user }) {
      queryClient.setQueryData([SIGN_IN], { user });
      if (user.name === lastUser) void queryClient.invalidateQueries();
    },
  });

  function switchMethod(): void {
    setUsesToken(!usesToken);
    setSecret('');
    signIn.reset();
  }

  return (
    <Form onSubmit={signIn.mutate}>
      {singleSignOn && <SingleSignOn {...singleSignOn} />}
      {!usesToken && (
        <TextField label="Name" value={name} onChange={setName} autoComplete="username" required />
      )}
      <TextField
        label={usesToken ? 'API token' : 'Password'}
        type="password"
        autoComplete={usesToken ? 'off' : 'current-password'}
        value={secret}
        onChange={setSecret}
        required
      />
      <ErrorNotice error={signIn.error} />
      <Button type="submit" tone={singleSignOn ? 'plain' : 'primary'} isBusy={signIn.isPending}>
        Sign in
      </Button>
      <Button tone="quiet" onClick={switchMethod}>
        {usesToken ? 'Use a password instead' : 'Use an API token instead'}
      </Button>
    </Form>
  );
}
