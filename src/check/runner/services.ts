import { digest } from "../../system/hash.ts";
import { turnsBefore } from "../config/graph.ts";
import type { Plan, PlannedCheck, PlannedService } from "../config/plan.ts";
import { freePort, StartedService } from "./service.ts";
import type { Step } from "./step.ts";
import type { Surroundings } from "./surroundings.ts";

/** The services that a run has started. Each logs to `service-NAME.log`, or in a job to `service-NAME@JOB.log`. */
export class Services {
  private started: StartedService[] = [];
  private ending: Promise<unknown> | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly markerVariable: string,
    private readonly stepNamed: (name: string) => Step,
  ) {}

  portOf(job: string, name: string): number | undefined {
    return this.find(job, name)?.site.port;
  }

  async serve(check: PlannedCheck, surroundings: Surroundings): Promise<void> {
    const names = check.services;
    await this.takeTurn(check);
    if (this.ending) throw new Error("Cancelled");
    // All have their ports before any starts, so that one can name another's.
    const services = names.map((name) => this.find(surroundings.job, name) ?? this.add(name, surroundings));
    await Promise.all(services.map((service) => service.ensure()));
  }

  async end(): Promise<void> {
    this.ending ??= Promise.allSettled(this.started.map((service) => service.end()));
    await this.ending;
  }

  /** Ends the services that hold a fixed port of this check's, where their job has had its turn. */
  private async takeTurn(check: PlannedCheck): Promise<void> {
    const done = turnsBefore(this.plan, check).map((at) => this.plan.checks[at]?.job);
    const ports = check.services.map((name) => this.plan.services[name]?.port);
    const spent = this.started.filter(({ site }) => done.includes(site.surroundings.job) && ports.includes(site.port));
    await Promise.all(spent.map((service) => service.end()));
    this.started = this.started.filter((service) => !spent.includes(service));
  }

  private find(job: string, name: string): StartedService | undefined {
    return this.started.find(({ site }) => site.name === name && site.surroundings.job === job);
  }

  private add(name: string, surroundings: Surroundings): StartedService {
    const { markerVariable, started } = this;
    const { job } = surroundings;
    const planned = this.plan.services[name] as PlannedService;
    const port = planned.port ?? freePort(started.map(({ site }) => site.port));
    const rival = started.find(({ site }) => site.port === port)?.site;
    if (rival) {
      const holder = `${rival.name} of ${rival.surroundings.job ? `the job ${rival.surroundings.job}` : "this run"}`;
      throw new Error(`The service ${name} needs port ${port}, which ${holder} has. Let drover choose the port`);
    }
    const uniqueName = `drover-${name}-${digest(markerVariable, job, name).slice(0, 12)}`;
    const step = this.stepNamed(`service-${name}${job && `@${job}`}`);
    const service = new StartedService(planned, { name, uniqueName, port, step, surroundings, markerVariable });
    started.push(service);
    return service;
  }
}
