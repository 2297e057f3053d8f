import { unreachableCase } from "../system/errors.ts";

export interface PullSubject {
  kind: "pull";
  repo: string;
  number: number;
}

export interface TaskSubject {
  kind: "task";
  repo: string;
  id: number;
}

/** What has a history and a budget. A branch is one only for a review that is not of a pull request. */
export type Subject = PullSubject | TaskSubject | { kind: "branch"; repo: string; name: string };

export function pullSubject(repo: string, number: number): PullSubject {
  return { kind: "pull", repo, number };
}

export function taskSubject({ repo, id }: Omit<TaskSubject, "kind">): TaskSubject {
  return { kind: "task", repo, id };
}

/** As the store has it, beside the repository's identity. */
export function storedName(subject: Subject): string {
  switch (subject.kind) {
    case "pull":
      return `#${subject.number}`;
    case "task":
      return `task:${subject.id}`;
    case "branch":
      return subject.name;
    default:
      return unreachableCase(subject);
  }
}
