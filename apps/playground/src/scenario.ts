/** Prints one turn of an exchange. */
export type Say = (speaker: string, text: string) => void

/** All that the playground knows of one network. */
export interface Scenario {
  title: string
  /** What a first start needs. Any one of them shows that the user means to join this network. */
  variables: string[]
  /** The folder of its package, if the meta-bundle leaves it out. */
  cherryPicked?: string
  /** Sends work through the network's stand-in to real DSH. Throws unless all of it is answered. */
  play(say: Say): Promise<void>
}
