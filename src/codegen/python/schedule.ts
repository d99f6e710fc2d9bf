import { type AirflowSymbol, isAirflow2, keyword } from "../../catalog/symbols.ts";
import { forTimetable } from "../../spec/cron.ts";
import { offsetMs, parseIsoDate } from "../../spec/dates.ts";
import type { Document } from "../../spec/document.ts";
import type { Schedule } from "../../spec/schedule.ts";
import { assetCondition } from "./assets.ts";
import * as py from "./tree.ts";
import type { Values } from "./values.ts";

type Of<T extends Schedule["type"]> = Extract<Schedule, { type: T }>;

function cronText(expression: string): py.Expr {
  return py.string(forTimetable(expression));
}

class ScheduleWriter {
  readonly #zone: string | undefined;

  constructor(
    readonly document: Document,
    readonly values: Values,
  ) {
    this.#zone = document.timezone || undefined;
  }

  write(schedule: Schedule): py.Expr {
    const { values } = this;
    switch (schedule.type) {
      case "none":
        return py.NONE;
      case "preset":
        return this.#preset(schedule.preset);
      case "cron":
        return this.#cron(schedule);
      case "interval": {
        const timetable = schedule.data_interval
          ? "DeltaDataIntervalTimetable"
          : "DeltaTriggerTimetable";
        return this.#call(timetable, [values.duration(schedule.seconds)]);
      }
      case "multi_cron":
        return this.#call("MultipleCronTriggerTimetable", schedule.expressions.map(py.string), {
          timezone: this.#timezone(schedule),
        });
      case "events":
        return this.#call("EventsTimetable", [], {
          // Some versions skip the dates that come out of order.
          event_dates: py.call("sorted", [
            py.list(schedule.dates.map((date) => values.date(date, this.#zone ?? "UTC"))),
          ]),
          ...values.settings(schedule, ["restrict_to_events", "description"]),
        });
      case "assets":
        return this.#assets(schedule);
      case "assets_or_time":
      case "assets_and_time":
        return this.#assetsAndTime(schedule);
      case "partitioned_cron":
        return this.#call("CronPartitionTimetable", [py.string(schedule.expression)], {
          timezone: py.string(schedule.timezone || "UTC"),
          key_format: values.maybe(schedule.key_format),
        });
      case "partitioned_assets":
        return this.#partitionedAssets(schedule);
      case "timetable":
        return values.of(schedule.timetable);
    }
  }

  #call(symbol: AirflowSymbol, args: py.Expr[], keywords?: py.Keywords): py.Expr {
    return py.call(this.values.scope.airflow(symbol), args, keywords);
  }

  #timezone(schedule: { timezone?: string | undefined }): py.Expr {
    return py.string(schedule.timezone || this.#zone || "UTC");
  }

  #preset(preset: string): py.Expr {
    if (preset === "@once" || preset === "@continuous") return py.string(preset);
    if (this.#zone) return this.#cron({ type: "cron", expression: preset });
    if (!isAirflow2(this.values.scope.version)) return cronText(preset);
    // Airflow 2 would read a bare preset as data intervals, and so run each period a period later.
    return this.#call("CronTriggerTimetable", [cronText(preset)], {
      timezone: this.#impliedZone(),
    });
  }

  /** The zone that Airflow gives a DAG which names none: its start date's, or Airflow's own. */
  #impliedZone(): py.Expr {
    const { scope } = this.values;
    const offset = parseIsoDate(this.document.start_date ?? "")?.offset;
    if (!offset) return py.name(scope.airflow("TIMEZONE"));
    if (offset === "+00:00") return py.string("UTC");
    const seconds = offsetMs(offset) / 1000;
    return py.call(`${scope.module("pendulum")}.FixedTimezone`, [py.number(seconds)]);
  }

  /** Always an explicit timetable: what a bare cron string means depends on version and settings. */
  #cron(schedule: Of<"cron">): py.Expr {
    const [expression, timezone] = [[cronText(schedule.expression)], this.#timezone(schedule)];
    if (schedule.data_interval)
      return this.#call("CronDataIntervalTimetable", expression, { timezone });
    return this.#call("CronTriggerTimetable", expression, {
      timezone,
      ...this.values.settings(schedule, ["interval_seconds"]),
      run_immediately: schedule.run_immediately ? py.bool(true) : undefined,
    });
  }

  #assets({ expression, batch_asset_events }: Of<"assets">): py.Expr {
    const assets = assetCondition(expression, this.values);
    if (batch_asset_events === undefined) return assets;
    return this.#call("AssetTriggeredTimetable", [], {
      assets,
      batch_asset_events: py.bool(batch_asset_events),
    });
  }

  #assetsAndTime({ type, time, expression }: Of<"assets_or_time" | "assets_and_time">): py.Expr {
    const timetable = this.write(
      time.type === "preset" ? { type: "cron", expression: time.preset } : time,
    );
    return this.#call(
      type === "assets_or_time" ? "AssetOrTimeSchedule" : "AssetAndTimeSchedule",
      [],
      {
        timetable,
        [keyword("assets", this.values.scope.version)]: assetCondition(expression, this.values),
      },
    );
  }

  #partitionedAssets({
    expression,
    mapper = "identity",
    timezone,
  }: Of<"partitioned_assets">): py.Expr {
    const name = `${mapper.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase())}Mapper`;
    const zoned = mapper === "identity" ? {} : { timezone: timezone || undefined };
    return this.#call("PartitionedAssetTimetable", [], {
      assets: assetCondition(expression, this.values),
      default_partition_mapper: this.#call(name as AirflowSymbol, [], this.values.keywords(zoned)),
    });
  }
}

export function scheduleOf(document: Document, values: Values): py.Expr {
  return new ScheduleWriter(document, values).write(document.schedule ?? { type: "none" });
}
