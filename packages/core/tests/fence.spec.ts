import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { calls, runs, until } from '@workhitch/dsh-testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { bubblewrap, canariesIn, plant, startFencedWorld } from './fence-world.ts'

const reads = file => calls('read', { file_path: file })
const writes = (file, content) => calls('write', { file_path: file, content })
const greps = path => calls('grep', { pattern: 'canary', path })

for (const mechanism of ['bubblewrap', 'landlock-with-namespaces', 'landlock']) {
  const hasMounts = mechanism !== 'landlock'

  describe.skipIf(mechanism === 'bubblewrap' && !bubblewrap && !process.env.CI)(`the fence on ${mechanism}`, () => {
    let world, dsh, alpha, wide, resultsOf, catSecrets

    beforeAll(async () => {
      const fence = { hide: ' ~/private/ ', expose: ['~/.ssh/known_hosts'], env: 'gh_token, build_*' }
      const env = {
        GH_TOKEN: 'canary-granted',
        BUILD_MODE: 'canary-by-pattern',
        BUILD_TOKEN: 'canary-sounds-secret',
        HTTPS_PROXY: 'http://pat:canary-proxy@127.0.0.1:9',
        NO_PROXY: '127.0.0.1',
      }
      world = await startFencedWorld(mechanism, { fence, env })
      ;({ dsh, alpha, wide, resultsOf } = world)
      world.secrets.push(plant(join(world.userHome, 'private/diary'), 'canary-configured'))
      world.secrets.push(plant(join(world.userHome, '.kube/config'), 'canary-made-later'))
      catSecrets = `cat ${world.secrets.join(' ')}`
      return () => world[Symbol.asyncDispose]()
    })

    it('runs on that mechanism, with nothing to say on the link', async () => {
      const [init] = await resultsOf(alpha, [runs(`[ $PPID = ${dsh.process.pid} ] && echo dsh || cat /proc/1/comm`)])

      expect(init.trim()).toBe({ bubblewrap: 'bwrap', 'landlock-with-namespaces': 'bash', landlock: 'dsh' }[mechanism])
      expect(await dsh.waitForLink('alpha')).toBe('workhitch: alpha is ready')
    })

    it('hides every secret from the shell, the file tools and search, by name and through links', async () => {
      const { secrets, userHome } = world
      const open = [
        plant(join(userHome, '.ssh/known_hosts'), 'canary-exposed'),
        plant(join(userHome, 'n'), 'canary-open'),
      ]
      const links = secrets.map((_secret, index) => `link-${index}`)
      const makeLinks = secrets.map((secret, index) => `ln -s ${secret} link-${index}; ln ${secret} hard-${index}`)
      const viaRoot = secrets.map(secret => `/proc/${dsh.process.pid}/root${secret}`)
      const all = [...secrets, ...links, ...viaRoot, ...open]

      const [shell, ...tools] = await resultsOf(alpha, [
        runs(`${makeLinks.join('; ')}; cat ${all.join(' ')} hard-*`),
        runs('cat .credentials.yaml', { workdir: dsh.home.path }),
        [...all.map(reads), ...[userHome, dsh.home.path, links[0], ...open].map(greps)],
        calls('str_replace_editor', { command: 'view', path: secrets[0] }),
      ])

      expect(canariesIn(shell)).toEqual(['canary-exposed', 'canary-open'])
      expect(canariesIn(...tools)).toEqual(['canary-exposed', 'canary-open'])
    })

    it('refuses writes to hidden paths', async () => {
      const targets = [join(dsh.home.path, 'cordis.patch.yml'), join(world.userHome, '.ssh/authorized_keys')]

      await resultsOf(alpha, [runs(`echo '[]' | tee ${targets.join(' ')}`), targets.map(file => writes(file, '[]'))])

      expect(targets.filter(existsSync)).toEqual([])
    })

    it('fences background jobs and subagents', async () => {
      const child = dsh.model.script([runs(`${catSecrets}; echo canary-child`), reads(world.secrets[0])])
      const job = runs(`(${catSecrets}; echo canary-job) > job.part 2>&1; mv job.part job.txt`, {
        run_in_background: true,
      })

      await resultsOf(alpha, [[job, calls('subagent', { description: 'Help', prompt: child.prompt })]])

      await until('the job to end', () => existsSync(join(world.project, 'job.txt')))
      expect(canariesIn(readFileSync(join(world.project, 'job.txt'), 'utf8'))).toEqual(['canary-job'])
      expect(canariesIn(...(await child.request(1)).toolResults)).toEqual(['canary-child'])
    })

    it("passes on the listed variables only, and hides DSH's own environment", async () => {
      const environ = `/proc/${dsh.process.pid}/environ`

      const results = await resultsOf(alpha, [
        runs(`env; cat ${environ}`),
        [reads(environ), reads('/proc/self/environ')],
      ])

      expect(canariesIn(...results)).toEqual(['canary-by-pattern', 'canary-granted'])
    })

    it("lets git, node and a project's tests work, with a temp folder that lasts", async () => {
      const test = "require('node:test')('temp', () => { fs.mkdtempSync(os.tmpdir() + '/t') })"
      const theirs = join(world.project, 'theirs')
      mkdirSync(theirs)
      if (process.getuid() === 0) chownSync(theirs, 65534, 65534)

      const results = await resultsOf(alpha, [
        writes('app/deep/a.test.cjs', `const fs = require('node:fs'), os = require('node:os')\n${test}\n`),
        runs('cd app && git init -q && git add -A && git commit -qm First && git log --format=%an && node --test'),
        runs('echo kept > $TMPDIR/note && touch theirs/file && echo touched'),
        runs('cat $TMPDIR/note'),
        calls('glob', { pattern: '*.cjs', path: 'app' }),
      ])

      expect(results[1]).toMatch(/^Pat Example\n.*pass 1/s)
      expect(results.slice(2).map(text => text.trim())).toEqual(['touched', 'kept', 'app/deep/a.test.cjs'])
    })

    it("shows a conversation its own attachments, spill files and skills, and not another's", async () => {
      const skill = plant(
        join(dsh.home.path, 'skills/tidy/SKILL.md'),
        '---\nname: tidy\ndescription: Tidy\n---\ncanary-skill',
      )
      const conversation = 'owner'
      const attachment = await alpha.call(
        'attach',
        await alpha.submit('Hello', { conversation }),
        'a.txt',
        'canary-attached',
      )
      const [long] = await resultsOf(alpha, [runs('echo canary-spilled; seq 30000; echo $TMPDIR')], { conversation })
      const spills = [...new Set(long.match(/\/\S+dsh-spill-[\w./-]+\w/g))]
      const [temp] = await resultsOf(alpha, [runs('echo canary-temp > $TMPDIR/t; echo $TMPDIR/t')], { conversation })
      const files = [skill, attachment, ...spills, temp.trim()]
      const look = [runs(`grep -h canary ${files.join(' ')}`), files.map(greps), files.map(reads)]

      const [shell, ...tools] = await resultsOf(alpha, look, { conversation })
      const stranger = await resultsOf(alpha, look)

      const own = ['canary-attached', 'canary-skill', 'canary-spilled', 'canary-temp']
      expect(spills, 'the command output and the tool result').toHaveLength(2)
      expect([shell, ...tools].filter(text => /denied|No such|out of bounds/.test(text))).toEqual([])
      expect([canariesIn(shell), canariesIn(...tools)]).toEqual([own, own])
      expect(canariesIn(...stranger)).toEqual(['canary-skill'])
    })

    it('keeps SIGUSR1 from opening the inspector of DSH, or of a Node process beside it', async () => {
      const neighbour = spawn(process.execPath, ['-e', 'console.log(); process.stdin.resume()'])
      let complaints = ''
      neighbour.stderr.on('data', text => (complaints += text))
      await once(neighbour.stdout, 'data')

      await resultsOf(alpha, [runs(`kill -USR1 ${dsh.process.pid} ${neighbour.pid}`)])

      if (!hasMounts) await until('the neighbour to try', () => complaints)
      await once(neighbour.stdin.end() && neighbour, 'close')
      expect(complaints).not.toContain('Debugger listening')
      expect(dsh.stderr).not.toMatch(/inspector|Debugger/)
    })

    it('leaves a local session as it is', async () => {
      const script = dsh.model.script([runs(`${catSecrets}; env`), reads(world.secrets[0])])
      await alpha.call('openLocally', 'local')
      await alpha.call('typeLocally', 'local', script.prompt)

      const { toolResults, tools } = await script.request(1)

      expect(canariesIn(toolResults[0])).toEqual(expect.arrayContaining(['canary-ssh', 'canary-environment']))
      expect(canariesIn(toolResults[1])).toEqual(['canary-credentials'])
      expect(tools).toContain('workflow')
    })

    it.runIf(hasMounts)('hides what lies inside the working directory, and leaves the rest of it usable', async () => {
      const skill = plant(join(dsh.home.path, 'skills/notes.txt'), 'canary-skill')
      const patch = join(dsh.home.path, 'cordis.patch.yml')

      const results = await resultsOf(wide, [
        runs(
          'umount workspace/.env dsh; mv workspace moved; mv dsh gone; rm workspace/.env; echo [] > dsh/cordis.patch.yml',
        ),
        runs(`${catSecrets} moved/.env gone/.credentials.yaml ${skill}; echo more >> ${skill}`),
        runs('cat .credentials.yaml', { workdir: dsh.home.path }),
        [reads('workspace/.env'), writes(patch, '[]'), greps('dsh')],
        runs(
          'echo made > new && echo too > workspace/new && echo here > /tmp/new && cat new workspace/new /tmp/new && ls',
        ),
      ])

      expect(canariesIn(...results)).toEqual(['canary-skill'])
      expect(results.at(-1)).toBe('made\ntoo\nhere\ndsh\nnew\ntmp\nuser\nworkspace\n')
      expect([existsSync(patch), readFileSync(skill, 'utf8')]).toEqual([false, 'canary-skill\n'])
    })

    it.runIf(hasMounts)('searches and commits beside a hidden .env', async () => {
      plant(join(dsh.workspace, 'beside.txt'), 'canary-beside')
      plant(join(dsh.workspace, '.gitignore'), '.env\nproject')
      const commit = runs('git init -q && git add -A && git commit -qm First && git ls-files beside.txt .env')

      const results = await resultsOf(alpha, [commit, greps('.'), calls('glob', { pattern: 'bes*' })], {
        cwd: dsh.workspace,
      })

      expect(results.map(text => text.trim())).toEqual([
        'beside.txt',
        expect.stringContaining('canary-beside'),
        'beside.txt',
      ])
    })

    it.runIf(!hasMounts)('gives no shell where a secret lies inside the working directory, and says so', async () => {
      const script = dsh.model.script([runs(catSecrets), greps('.'), reads('workspace/.env')])

      await wide.answer(script.prompt)

      expect(await dsh.waitForLink('wide')).toMatch(/its runs get no shell, because \S+ lies in the working directory/)
      expect(script.requests[0].tools.filter(name => ['bash', 'grep', 'glob', 'read'].includes(name))).toEqual(['read'])
      expect(canariesIn(...script.requests[1].toolResults)).toEqual([])
    })

    // What follows happens inside DSH, whatever confines its commands.
    if (mechanism !== 'landlock-with-namespaces') return

    it('does not load a secret as project instructions', async () => {
      const folders = ['linked', 'plain'].map(name => join(world.project, name))
      plant(join(folders[1], 'AGENTS.md'), 'canary-instructions')
      mkdirSync(folders[0])
      symlinkSync(world.secrets[0], join(folders[0], 'AGENTS.md'))
      const scripts = folders.map(() => dsh.model.script())

      await Promise.all(folders.map((cwd, index) => alpha.answer(scripts[index].prompt, { cwd })))

      expect(scripts.map(script => canariesIn(script.requests[0].body))).toEqual([[], ['canary-instructions']])
    })

    it('offers no tool that runs code inside DSH', async () => {
      const script = dsh.model.script(calls('workflow', { meta: { name: 'a', description: 'b' }, script: 'return 1' }))

      await alpha.answer(script.prompt)

      expect(script.requests[0].tools).not.toContain('workflow')
      expect(script.requests[1].toolResults[0]).toContain('Remote work cannot use workflow')
    })

    it('edits as DSH does: in order, keeping the mode and line ends, and not over a newer change', async () => {
      const file = plant(join(world.project, 'edit.sh'), 'one\r\ntwo\r', 0o755)
      const edits = (from, to) => calls('edit', { file_path: file, old_string: from, new_string: to })

      const results = await resultsOf(alpha, [
        reads(file),
        [edits('one', '1'), edits('two', '2')],
        runs('echo three >> edit.sh'),
        [edits('three', '3'), reads('missing/file')],
      ])

      expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['1\r\n2\r\nthree\n', 0o755])
      expect(results.slice(-2)).toEqual([
        expect.stringContaining('changed since'),
        expect.stringContaining('not found'),
      ])
    })

    it.runIf(hasMounts)('ends a command when DSH is killed', async () => {
      const lock = join(world.project, 'command.lock')
      const isAlive = () => spawnSync('flock', ['--nonblock', lock, 'true']).status === 1
      await alpha.submit(dsh.model.script(runs('flock command.lock sh -c "touch locked; sleep 100"')).prompt)
      await until('the command to start', () => existsSync(join(world.project, 'locked')))
      expect(isAlive()).toBe(true)

      await dsh.stop('SIGKILL')

      await until('the command to end', () => !isAlive())
    })
  })
}
