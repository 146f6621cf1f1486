import { until } from '@workhitch/dsh-testkit'

/** Opens DSH's page, past its first-run notice. */
export async function openWebUi(browser, dsh, options) {
  const url = await until('DSH to print its address', () => /http:\/\/127\.0\.0\.1:\d+/.exec(dsh.process.stdout)?.[0])
  const page = await browser.open(url, options)
  // Without a GPU, blurring the page behind a dialog takes most of a core.
  await page.addStyleTag({ content: '* { backdrop-filter: none !important }' })
  await page.getByRole('button', { name: 'Continue' }).click()
  return page
}

export async function openPanel(page) {
  await page.getByRole('button', { name: /^Workhitch/ }).click()
  return page.getByRole('dialog', { name: 'Workhitch' })
}
