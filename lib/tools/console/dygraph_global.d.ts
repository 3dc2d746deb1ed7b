// The page loads dygraphs as a classic script, which leaves its class in a global.
import type DygraphClass from "dygraphs";

declare global {
  const Dygraph: typeof DygraphClass & { PLUGINS: unknown[]; Plugins: Record<string, unknown> };
  type Dygraph = DygraphClass;
}
