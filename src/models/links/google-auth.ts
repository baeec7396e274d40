// The package is CommonJS, whose names a bundled `import()` cannot see. A static import can.
export { GoogleAuth } from "google-auth-library";
