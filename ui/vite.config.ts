import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  // The server puts a fresh nonce in its place on each request.
  html: { cspNonce: 'TIDEGATE_NONCE' },
  build: {
    outDir: '../dist/ui',
    emptyOutDir: true,
    // The content security policy allows fonts only as files.
    assetsInlineLimit: 0,
    // React, the router and every page but their editors: under 200 KB on the wire.
    chunkSizeWarningLimit: 700,
    license: { fileName: 'assets/licenses.md' },
  },
  server: { proxy: { '/api': process.env.TIDEGATE_URL ?? 'http://127.0.0.1:8080' } },
});
