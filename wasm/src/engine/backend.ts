import type { Core, Handle } from "./core.ts";

/** Runs one model's network. */
export interface Runner {
  /** Computes the outputs for the job's plan, and returns their handle. */
  run(job: Handle): Handle | Promise<Handle>;
  close(): void;
}

export function nativeRunner(core: Core): Runner {
  return { run: (job) => core.call("job_run", { job }), close() {} };
}

/** Works through a job's plans. */
export async function runJob(
  core: Core,
  runner: Runner,
  job: Handle,
  onFraction: (fraction: number) => Promise<void>,
): Promise<void> {
  await onFraction(0);
  while (core.call<boolean>("job_plan", { job })) {
    const fraction = await core.holding(await runner.run(job), (outputs) =>
      core.call<number>("job_submit", { job, outputs }),
    );
    await onFraction(fraction);
  }
}
