async function request(path, options) {
  const headers = { authorization: `Bearer ${location.hash.slice(1) || 'none'}` }
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error('The playground has ended. Start it again, and open the new address.')
  })
  if (response.status === 401) throw new Error('Open the whole address that was printed in the terminal.')
  if (!response.ok) throw new Error(await response.text())
  return response
}

export const readView = async () => (await request('/api/view')).json()

/** Resolves with whether the action was taken. If not, `problem` says why. */
export async function perform(action, problem) {
  problem.textContent = ''
  try {
    await request('/api/actions', { method: 'POST', body: JSON.stringify(action) })
    return true
  } catch (error) {
    problem.textContent = error.message
    return false
  }
}
