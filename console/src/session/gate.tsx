import { Shell } from '../shell/shell';
import { useSession } from './session';
import { SignIn } from './sign-in';

/** Signing in leaves the address alone, so a shared link opens where it points. */
export const Gate = () => (useSession() ? <Shell /> : <SignIn />);
