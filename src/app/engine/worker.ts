import { once } from "node:events";
import { LIMITS } from "../../base/limits.ts";
import type { Service } from "../service/service.ts";
import { activityOf } from "./activity.ts";
import { dutiesOf } from "./duties.ts";
import { type Duty, Pass } from "./duty.ts";
import { Pollers, WORKFLOW_BUNDLE } from "./pollers.ts";
import { Shifts } from "./runs/shifts.ts";
import { Slots } from "./slots.ts";
import type { Temporal } from "./temporal.ts";
import { enrol } from "./turns/roll.ts";
import { type Placed, queueOfDuty } from "./workflows/placement.ts";

/** Has a service take its work from Temporal, until it closes. */
export async function startWorker(service: Service, temporal: Temporal) {
  const pollers = await Pollers.connect(service.app, temporal);
  const { ownQueue, failed } = pollers;
  const shifts = new Shifts(service.app, temporal, ownQueue);
  service.supervisor.findDecider = async () => shifts.decide;
  service.closers.push(() => pollers.close(shifts.ended()));
  const duties = dutiesOf(service, temporal).map((duty) => {
    const slots = new Slots(duty.slots);
    return { name: duty.name, slots, activity: placedActivity(service, ownQueue, duty, slots) };
  });
  const returning = Object.fromEntries(duties.map(({ name, activity }) => [name, activity]));

  // It is polled to the last, since work that is draining may still need it.
  const { options } = shifts;
  const own = pollers.start({ ...options, activities: { ...options.activities, ...returning } });
  const workflows = pollers.start({
    taskQueue: temporal.queue,
    workflowBundle: WORKFLOW_BUNDLE,
    maxCachedWorkflows: LIMITS.workerCachedWorkflows,
    stickyQueueScheduleToStartTimeout: Math.ceil(temporal.placement.silenceMs / 5),
  });
  await Promise.all([own, workflows]);
  await enrol(service, ownQueue);
  const shared = await Promise.all(
    duties.map(({ name, slots, activity }) =>
      pollers.start({
        taskQueue: queueOfDuty(temporal.queue, name),
        activities: { [name]: activity },
        tuner: slots.tuner,
        // The oldest poll gets a task. With the usual five, a run that stalls here would come back five times.
        maxConcurrentActivityTaskPolls: 2,
      }),
    ),
  );
  void once(service.closing, "abort").then(() => Promise.all(shared.map((poller) => poller.stop())));
  return { ownQueue, failed };
}

function placedActivity(service: Service, worker: string, duty: Duty, slots: Slots) {
  return activityOf(service.app, async (input: never, context): Promise<Placed<unknown>> => {
    if (service.closing.aborted) throw new Pass();
    const call = {
      signal: context.cancellationSignal,
      worker,
      isReturning: context.info.taskQueue === worker,
      isRetry: context.info.attempt > 1,
    };
    const work = duty.perform(input, call);
    return { worker, value: await (call.isReturning ? slots.fillDuring(work) : work) };
  });
}
