// Loads the profile's Workhitch plugins without applying them, and lets each package check its own rows.
import type { Context } from '@deepseek-ai/cordis'
import type { Exam, Examiner, Guide, LoginOptions, OtherRow } from '@workhitch/dsh-core'
import type { Redactor } from '@workhitch/dsh-link'
import { Problem } from '../core.ts'
import { failure, type Finding } from '../doctor/finding.ts'
import { CORE_ROW, type RowToExamine, type Subject, type Tasks } from './tasks.ts'

interface Plugin {
  inject?: string[] | object
  Config?: (config: unknown) => object
}

interface Candidate extends OtherRow {
  findings: Finding[]
  /** Rejects for a row that DSH would refuse. */
  loaded: Promise<{ examiner?: Examiner; exam: Exam }>
}

export class Examination {
  readonly #ctx: Context
  readonly #subject: Subject
  readonly #redactor: Redactor
  readonly #candidates: Candidate[]

  constructor(ctx: Context, subject: Subject, redactor: Redactor) {
    this.#ctx = ctx
    this.#subject = subject
    this.#redactor = redactor
    this.#candidates = subject.rows.filter(row => !row.disabled).map(row => this.#candidate(row))
  }

  async checkAll(): Promise<Tasks['examine']['result']> {
    await Promise.all(this.#candidates.map(candidate => this.#check(candidate)))
    const isOn = await Promise.all(this.#candidates.map(async row => row.id !== CORE_ROW && (await row.isOn())))
    return { findings: this.#candidates.flatMap(({ findings }) => findings), hasNetwork: isOn.includes(true) }
  }

  async login(id: string, options: LoginOptions): Promise<void> {
    const { examiner, exam } = (await this.#candidates.find(row => row.id === id)?.loaded) ?? {}
    if (!examiner?.login || !exam) throw new Problem(`the row "${id}" is disabled or missing`, 'Enable it')
    await examiner.login(exam, options)
  }

  async #check({ id, loaded, findings }: Candidate): Promise<void> {
    try {
      const { examiner, exam } = await loaded
      if ((await examiner?.isOn?.(exam)) === false)
        findings.push({ subject: id, state: 'off', detail: 'not configured' })
      else await examiner?.check(exam)
    } catch (error) {
      findings.push(failure(`${id} settings`, error, `Correct the row "${id}" in the profile's cordis.patch.yml`))
    }
  }

  #candidate(row: RowToExamine): Candidate {
    const findings: Finding[] = []
    const loaded = this.#load(row, findings)
    // A row's fault is reported once, by its own check. To the others it is off.
    const ask = <Value>(question: (examiner: Examiner, exam: Exam) => Promise<Value>): Promise<Value | undefined> =>
      loaded.then(({ examiner, exam }) => examiner && question(examiner, exam)).catch(() => undefined)
    const isOn = async (): Promise<boolean> =>
      (await ask(async (examiner, exam) => examiner.isOn?.(exam) ?? true)) ?? false
    const work: OtherRow['work'] = () =>
      ask(async (examiner, exam) => ((await isOn()) ? examiner.work?.(exam) : undefined))
    loaded.catch(() => {})
    return { id: row.id, findings, loaded, isOn, work }
  }

  async #load({ id, config, moduleUrl, guide }: RowToExamine, findings: Finding[]): Candidate['loaded'] {
    const { inject, Config } = (await import(moduleUrl)) as Plugin
    if (Array.isArray(inject) && inject.includes(CORE_ROW) && !this.#candidates.some(row => row.id === CORE_ROW)) {
      throw new Problem(
        `it needs the row "${CORE_ROW}", which is missing or disabled`,
        'Enable that row, or add it with "workhitch setup --pick core"',
      )
    }
    const guides = guide ? ((await import(guide.url)) as { guides: Guide[] }).guides : []
    const exam: Exam = {
      ctx: this.#ctx,
      profile: this.#subject.profile,
      withheld: this.#subject.withheld,
      id,
      config: Config?.(config ?? {}) ?? {},
      others: this.#candidates.filter(row => row.id !== id),
      addSecret: secret => this.#redactor.add(secret),
      async check(what, remedy, body) {
        const subject = id === CORE_ROW ? what : `${id} ${what}`
        try {
          const verdict = await body()
          if (typeof verdict === 'string') findings.push({ subject, state: 'ok', detail: verdict })
          else findings.push({ subject, state: 'warning', detail: verdict.warning, remedy: verdict.remedy })
        } catch (error) {
          findings.push(failure(subject, error, remedy))
        }
      },
    }
    return { examiner: await guides.find(({ plugin }) => plugin === guide?.plugin)?.examiner?.(), exam }
  }
}
