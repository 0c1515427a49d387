import 'reflect-metadata';
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';

const ES256 = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** A self-signed certificate for 127.0.0.1 over a P-256 key pair, as `node:tls` takes it. */
export async function certificateFor({ publicKey, privateKey }) {
  const imported = (key, type, use) =>
    crypto.subtle.importKey(type, key.export({ format: 'der', type }), ES256, true, [use]);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: 'CN=test',
    signingAlgorithm: ES256,
    keys: {
      publicKey: await imported(publicKey, 'spki', 'verify'),
      privateKey: await imported(privateKey, 'pkcs8', 'sign'),
    },
    extensions: [new SubjectAlternativeNameExtension([{ type: 'ip', value: '127.0.0.1' }])],
  });
  return { cert: certificate.toString('pem'), key: privateKey.export({ format: 'pem', type: 'pkcs8' }) };
}
